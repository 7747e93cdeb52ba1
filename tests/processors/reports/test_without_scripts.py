from tests.support import browsers


def test_citations_work_with_scripts_off(sample, tmp_path):
    path = tmp_path / "report.html"
    path.write_text(sample("comparison").html, "utf-8")
    with browsers.chromium(tmp_path, java_script_enabled=False) as tab:
        tab.open(path.as_uri(), browsers.PHONE)
        tab.page.locator("a.cite", has_text="docx").first.click()
        assert tab.page.locator(".exhibit:visible mark").is_visible()
        tab.page.get_by_role("link", name="Close", exact=True).click()
        assert not tab.page.locator("#viewer").is_visible()
