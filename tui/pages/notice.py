"""The page for when there is nothing to show."""

from ..widgets.reader import Line, Page, page_of


def notice(key: str, title: str, *paragraphs: str | tuple[str, str]) -> Page:
    """An empty state. A pair is a key or command, and what it does."""
    lines = [Line([]), Line([(title, "bold")], ("  ", "")), Line([])]
    for paragraph in paragraphs:
        if isinstance(paragraph, str):
            lines += [Line([(paragraph, "muted")], ("  ", "")), Line([])]
        else:
            how, what = paragraph
            lines.append(Line([(how, "primary bold"), (f"  {what}", "")], ("  ", ""), hang=4))
    return page_of(key, "", lines)
