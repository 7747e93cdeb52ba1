from citestream.schemas.config import Analysts
from tests.support.analysis import document, picture, run

SIGN = {"text": "EXIT 4", "kind": "ocr", "location": "image:1"}
PHOTO = document(SIGN, media_type="image/png", pictures=[picture()])


async def test_an_object_cites_the_pixels_that_the_vision_model_saw(server):
    seen = {"label": "ball", "shape": "circle", "color": "red", "position": "left"}
    claim = {"statement": "2 red balls lie at the left.", "cites": [1], **seen}
    server.script = lambda call: {"objects": [claim], "summary": "Two balls."}
    analyzed = await run("image-understanding", PHOTO, analysts=Analysts(vision=server.endpoint()))
    cited = {"sourceId": "doc", "location": "image:1", "quote": "", "sha256": picture().sha256}
    assert analyzed.analysis.data == {"objects": [seen | {"citations": [cited]}]}
    assert (analyzed.analyst, analyzed.analysis.summary) == ("scripted", "Two balls.")
    assert any("nothing could check it" in line for line in analyzed.analysis.limitations)


async def test_with_text_alone_nothing_is_guessed_about_the_picture(server):
    guess = {"label": "sign", "shape": "square", "color": "green", "position": "top"}
    claim = {"statement": "It says EXIT 4.", "cites": [1], **guess}
    server.script = lambda call: {"objects": [claim], "summary": "A sign."}
    analyzed = await run("image-understanding", PHOTO, analysts=server.analysts(), use="text")
    assert analyzed.analysis.data["objects"][0]["color"] == "unspecified"
    claim["label"] = "burning car"
    analyzed = await run("image-understanding", PHOTO, analysts=server.analysts(), use="text")
    assert analyzed.analysis.data["objects"][0]["label"] == "text"

    analysis = (await run("image-understanding", PHOTO, use="text")).analysis
    assert ([f.quote for f in analysis.findings], analysis.data) == (["EXIT 4"], {"objects": []})
