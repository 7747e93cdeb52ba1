"""Why a part of a source was not read, in words for the people who get a report."""

_CAUSES = {
    "attachment_not_read": "an attached file could not be opened",
    "chart_not_read": "a chart stores no figures",
    "cue_not_read": "a subtitle's times are damaged",
    "embedded_file_not_read": "an embedded file could not be opened",
    "encoding_unknown": "the encoding is a guess, unless it is saved as UTF-8",
    "field_not_calculated": "a field, such as a clause's number, has no saved result",
    "formula_not_calculated": "a formula has no saved result",
    "linked_file_not_read": "a picture or frame is only linked",
    "page_unreadable": "the page is damaged",
    "picture_not_read": "a picture may hold text",
    "sheet_not_read": "the sheet is missing from the file",
    "style_text_not_read": "the page's style sheet adds words",
    "text_box_not_read": "a text box could not be opened",
    "text_illegible": "some text is illegible",
    "text_may_be_hidden": "some text may be covered, or have the colour of what lies behind it",
    "track_not_read": "a track is in another language, or is a second picture",
    "truncated": "the file breaks off",
    "undecodable_audio": "the sound cannot be played",
    "undecodable_subtitles": "the subtitles cannot be read",
    "undecodable_video": "the video cannot be played",
    "unintelligible_speech": "the speech is unintelligible",
}


def explain(code: str) -> str:
    """A plugin's code is shown as its words."""
    return _CAUSES.get(code) or code.replace("_", " ")
