"""A note's Markdown on the page."""

import pytest

from exomemory.memory import Kind, Memory, Status
from exomemory.report.markdown import Renderer

NOTE = """## Release

3. Run `make <all>` **twice**
4. See [[deploy-steps|the steps]], [[nowhere]] and [the site](https://example.com/a)

```sh
echo '[[deploy-steps]]' <b>
```

| Port | Use |
|---|---|
| 80 | web |

<img src="x.png"> &lt; ![logo](https://example.com/logo.png) [run](javascript:alert(1)) [file](file:///etc/hosts)

[timeout]: 30s"""


def memory(key, **fields):
    return Memory(key, Kind.KNOWLEDGE, **{"title": "Untitled", "text": "Text"} | fields)


@pytest.mark.browser
def test_a_note_is_formatted_and_its_html_and_other_links_stay_text(load, open_report):
    steps, note = load({"title": "Deploy steps", "text": "Tag it first"}, {"title": "How we ship", "text": NOTE})
    page = open_report(f"memories/{note.id}?query=twice")
    shown = page.locator(".markdown")
    assert shown.locator("ol[start='3'] code, strong mark, pre, th, td").all_inner_texts() == [
        *("make <all>", "twice", "echo '[[deploy-steps]]' <b>\n"),
        *("Port", "Use", "80", "web"),
    ]
    assert [link.get_attribute("href").partition("?")[0] for link in shown.locator("a").all()] == [
        f"#memories/{steps.id}",
        "https://example.com/a",
        "https://example.com/logo.png",
    ]
    for kept in ("[[nowhere]]", '<img src="x.png"> &lt;', "[run](javascript:alert(1))", "[timeout]: 30s"):
        assert kept in shown.inner_text()
    page.click("text=Show as written")
    assert page.inner_text(".detail > .text") == note.text


def test_a_link_leads_to_the_nearest_active_memory_of_that_name_and_never_to_another_project():
    linking = memory("from", project="shop", source="/a/from.md")
    targets = [
        memory("beside", project="shop", source="/a/feedback_deploy_steps.md"),
        memory("elsewhere", project="shop", source="/b/deploy-steps.md"),
        memory("named", project="shop", tags=("deploy-steps",)),
        memory("global", title="Deploy steps"),
    ]
    others = [
        memory("old", title="Deploy steps", status=Status.SUPERSEDED),
        memory("foreign", project="site", title="Deploy steps"),
    ]
    for first, target in enumerate(targets):
        tree = Renderer([*targets[first:], *others]).tree("[[deploy-steps]]", linking)
        assert tree == [["p", {}, ["a", {"memory": target.id}, "deploy-steps"]]]
    assert Renderer(targets).tree("[[other/deploy-steps]]", linking) == []
    assert Renderer(others[1:]).tree("[[deploy-steps]]", linking) == []
