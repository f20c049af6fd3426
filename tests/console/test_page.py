"""The console in real Chromium, whose camera is a video file."""

import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from support import CAT, DESCALE, KETTLE, add_procedure, files_with, photograph, read_lines, until, write_video

EARLIER = "2026-05-01 10:00"
MARKUP = '<img src=x onerror="document.title=1"><b>Mind the kettle</b> & its lid, which falls off when I pour.'
# A headless browser has no voices. This one would send text away, and that one would not.
VOICES = """
const voices = ["cloud", "own"].map((name) => ({ name, lang: "en-GB", localService: name === "own" }));
window.spoken = [];
window.SpeechSynthesisUtterance = class { constructor(text) { this.text = text; } };
speechSynthesis.getVoices = () => voices;
speechSynthesis.speak = (said) => { if (said.text) spoken.push([said.voice.name, said.text]); said.onend(); };
"""

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    images = [photograph("chelsea", n / 20) for n in range(20)]
    film = write_video(tmp_path_factory.mktemp("camera") / "cat.y4m", images, codec="wrapped_avframe")
    camera = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program, args=[*camera, f"--use-file-for-fake-video-capture={film}"]
        )


@pytest.fixture
def visit(browser, serve):
    """No visit may raise an error in the page, break its content policy, or load anything from elsewhere."""
    pages, faults = [], []

    def open_page(api, fragment=None, **options):
        pages.append(page := browser.new_page(**options))
        page.add_init_script(VOICES)
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Policy" in message.text and faults.append(message.text))
        page.on("request", lambda request: api.url in request.url or faults.append(request.url))
        page.goto(api.url + (f"/#token={api.token}" if fragment is None else fragment))
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not faults


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def go_to(page, name):
    page.get_by_role("navigation").get_by_role("link", name=name).click()


def tab_to(page, target):
    for _ in range(40):
        if target.evaluate("node => node === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"the Tab key never reaches {target}")


def test_the_browsers_camera_brings_a_spoken_hint_and_a_pause_releases_it(visit, serve, assistant):
    assistant.tell(CAT, EARLIER)
    api = serve(video=True)
    page = visit(api)
    press(page, "Use this camera")
    expect(page.locator("#hint")).to_contain_text("The cat scratches")
    assert api.token not in page.url
    until(lambda: assistant.log()[0].status == "delivered")
    assert page.evaluate("spoken") == [["own", assistant.log()[0].text]]
    press(page, "Not now")
    expect(page.locator("#toast")).to_contain_text("I will not bring this up before")
    assert assistant.log()[0].feedback.reaction == "not-now"

    onlooker = visit(api)
    expect(onlooker.get_by_alt_text("What egocue sees")).to_have_js_property("naturalWidth", 480)
    track = page.evaluate_handle("document.querySelector('video').srcObject.getTracks()[0]")
    press(onlooker, "Pause")
    expect(page.locator("#view")).to_contain_text("Nothing is captured")
    expect(onlooker.get_by_alt_text("What egocue sees")).to_be_hidden()
    assert track.evaluate("track => track.readyState") == "ended"
    press(page, "Resume")
    expect(page.locator("#capture")).to_have_text("Watching")

    page.route("**/controls", lambda route: route.abort())
    press(page, "Pause")
    expect(page.get_by_role("alert")).to_contain_text("has not taken the pause yet")
    assistant.control(talkativeness="low")  # The news of it must not bring the camera back.
    expect(page.locator("[value=low]")).to_be_checked()
    expect(page.get_by_role("button", name="Use this camera")).to_be_visible()
    page.unroute("**/controls")
    expect(page.locator("#capture")).to_have_text("Paused")


def test_a_memory_is_found_corrected_and_forgotten_by_keyboard_and_stays_text(visit, api, assistant, home):
    told = assistant.tell(MARKUP, EARLIER)
    assistant.tell("I bought a kettle at the market.", "2026-04-01")
    page = visit(api, "/")
    tab_to(page, page.get_by_label("Token"))
    page.keyboard.type("not-the-token\n")
    expect(page.locator("#toast")).to_contain_text("not this server's")
    page.keyboard.type(f"{api.token}\n")
    expect(page.locator("#capture")).to_have_text("Not watching")
    api.call("POST", "/narrations", {"text": "fill the <i>kettle</i>"})
    expect(page.locator("#hint")).to_contain_text("lid")

    def use(target, keys=None):
        tab_to(page, target)
        if keys is not None:
            page.keyboard.press("Control+A"), page.keyboard.type(keys)
        page.keyboard.press("Enter")

    use(page.get_by_role("link", name="Timeline"))
    use(page.locator("#moments summary"))
    expect(page.locator(".why")).to_contain_text('"fill the <i>kettle</i>"')
    use(page.get_by_role("link", name=MARKUP))
    expect(page.get_by_label("Its words")).to_have_value(MARKUP)
    assert page.locator("main b, main i, main img:not([alt])").count() == 0 and page.title() == "egocue"

    use(page.get_by_label("Bring it up on seeing").first, "teapot, urn")
    expect(page.locator("#toast")).to_contain_text("the teapot or the urn")
    use(page.get_by_role("link", name="Search for kettle"))
    expect(page.get_by_label("Search the memory")).to_have_value("kettle")
    expect(page.locator(".graph").get_by_role("link", name="I bought a kettle")).to_be_visible()
    tab_to(page, page.get_by_label("Its words"))
    page.keyboard.press("Control+A"), page.keyboard.type("The samovar lid falls off when I pour, so hold it down.")
    use(page.get_by_role("button", name="Correct the words"))
    expect(page.locator("#entries")).to_contain_text("samovar")
    expect(page.locator("#hint")).to_be_empty()
    assert assistant.find("samovar")[0].id == told.id and not files_with(home, "onerror")

    page.wait_for_timeout(1500)  # The entry is drawn again when the erasure is told of.
    use(page.get_by_role("button", name="Forget"))
    expect(page.get_by_role("dialog")).to_contain_text("Forget 1 entry?")
    page.keyboard.press("Escape")
    assert assistant.find("samovar")
    use(page.get_by_role("button", name="Forget"))
    use(page.get_by_role("button", name="Erase for good"))
    expect(page.locator("#toast")).to_have_text("Erased 1 entry.")
    expect(page.locator("#entry")).to_be_hidden()
    assert not files_with(home, "samovar")


def test_reminders_the_procedure_and_the_controls_on_a_phone(visit, serve, assistant):
    assistant.tell(f"{KETTLE} {'W' * 200}", EARLIER), add_procedure(assistant)
    api = serve(actions={"porch": {"webhook": "http://127.0.0.1:9/secret", "does": "turn on the porch light"}})
    page = visit(api, viewport={"width": 340, "height": 640}, is_mobile=True, has_touch=True)
    expect(page.locator("#outlets-banner")).to_contain_text(
        'may leave this machine. The webhook "porch" at 127.0.0.1:9'
    )
    for text in ("boil the water", "grind the beans"):
        api.call("POST", "/narrations", {"text": text})
    expect(page.locator("#runs .next")).to_contain_text("Put a paper filter")
    page.get_by_label("Tell or ask egocue").fill(DESCALE), press(page, "Send")
    expect(page.locator("#waiting")).to_contain_text("descale")

    go_to(page, "Reminders")
    page.locator("#intents summary").tap()
    page.locator("#intents").get_by_label("When").fill("every Friday at 9am"), press(page, "Save")
    expect(page.locator("#intents")).to_contain_text("every Friday at 09:00")
    page.locator("#intents summary").tap(), press(page, "Cancel the reminder")
    expect(page.locator("#intents li")).to_have_count(0)

    go_to(page, "Controls")
    for label in ("Low", "Only when asked", "Quiet hours"):
        with page.expect_response("**/controls"):
            page.get_by_label(label, exact=True).check()
    wanted = {"paused": False, "quiet_hours": "22:00-07:00", "talkativeness": "low", "only_when_asked": True}
    assert assistant.controls.model_dump() == wanted
    with page.expect_download() as download:
        press(page, "Export everything")
    assert DESCALE in [record.get("text") for record in read_lines(download.value.path().read_text())]

    go_to(page, "Memory")
    page.locator("#entries a").last.tap()
    expect(page.get_by_label("Its words")).to_be_in_viewport()
    for name in ("Live", "Timeline", "Memory", "Reminders", "Controls"):
        go_to(page, name)
        page.wait_for_timeout(300)
        assert page.evaluate("document.documentElement.scrollWidth") <= 340, name
        assert min(button.bounding_box()["height"] for button in page.locator("button:visible, nav a").all()) >= 44
    page.get_by_label("In this stretch of time").fill("the last ten minutes"), press(page, "See what would go")
    press(page, "Erase for good")
    expect(page.locator("#toast")).to_have_text("Erased 4 entries.")

    api.station.is_closing.set()
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")


def test_the_apis_reference_lists_every_route(visit, api):
    routes = sum(map(len, api.get("/openapi.json").json()["paths"].values()))
    page = visit(api, "/docs")
    expect(page.locator("summary")).to_have_count(routes)
    expect(page.locator("details", has_text="POST /api/receipts")).to_contain_text(re.compile(r"hint_id: string"))
