import re

from tests.support.files import ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), ROOT / "models" / "README.md"]


def prose(page):
    return re.sub(r"^ *```.*?```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def test_every_link_of_the_manual_leads_somewhere():
    links = [(page, *each) for page in PAGES for each in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page))]
    targets = ((page.name, page.parent / path if path else page, anchor) for page, path, anchor in links)
    broken = [(name, to.name, at) for name, to, at in targets if not to.exists() or (at and at not in anchors(to))]
    assert links and broken == []
