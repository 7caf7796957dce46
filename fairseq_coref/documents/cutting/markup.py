"""Patterns for the HTML, Markdown and footnote marks that lie in running text."""

_BLOCKS = (
    "p|div|br|hr|li|ul|ol|dl|dt|dd|h[1-6]|table|thead|tbody|tr|td|th|caption|blockquote|pre|section|article|aside|main"
    "|header|footer|nav|figure|figcaption|script|style|title|head|body|html"
)
_INLINE = "a|b|i|u|s|q|em|strong|span|sup|sub|code|cite|small|mark|ref"
_ATTRIBUTES = r"""(?:\s++[\w:-]++=(?:"[^"<>]{0,2000}+"|'[^'<>]{0,2000}+'|[^\s<>"']{1,2000}+))"""

CLOSING_TAG = r"</[A-Za-z][\w:-]*+>"
# A bare name in angle brackets, as chat logs have it, is no tag.
TAG = rf"(?:{CLOSING_TAG}|<(?i:{_BLOCKS}|{_INLINE})\s*+/?>|<[A-Za-z][\w:-]*+{_ATTRIBUTES}{{1,30}}+\s*+/?>)"
BLOCK_TAG = rf"<(?i:{_BLOCKS})(?![\w:-]){_ATTRIBUTES}*+\s*+/?>"
BLOCK_END = rf"</(?i:{_BLOCKS})>(?:\s*+{CLOSING_TAG})*+"
ENTITY = r"&(?:[A-Za-z]{2,8}|#\d{1,7}|#x[\dA-Fa-f]{1,6});"
LINK_TARGET = r"\]\((?:[^\s()\[\]]|\([^\s()]{0,99}\))*+\)"
FOOTNOTE = (
    r"\[(?:\d[\d,;– -]{0,30}|[a-z]|[ivx]{2,4}|\^\w{1,30}|(?:note|nb) \d{1,3}"
    r"|[a-z ]{1,30} needed|[a-z ]{1,12}\?|edit|update)\]"
)
CITED_PAGES = r"(?<=\d\]):[^\S\r\n]?\d{1,4}(?:[–-]\d{1,4})?(?!\w)"  # Wikipedia's [2]: 14–15
WIKI_NOTE = r"<ref\b[^<>]{0,200}+(?:(?<=/)>|>[^<]{0,2000}+</ref>)|\{\{[^{}]{0,500}+\}\}"
SUPERSCRIPT = r"[⁰¹²³⁴-⁹]++"
BARE_NOTES = r"\d{1,3}(?:[,–-]\d{1,3}){0,9}"  # superscripts that were pasted as plain digits
ITEM_NUMBER = r"\d{1,2}(?:\.\d{1,2}){0,4}"

# The following stand at the start of a line.
ITEM_START = (
    rf"[ \t]{{0,12}}(?:#{{1,6}}|[-*+•◦●▪‣–\uf0b7|]|{ITEM_NUMBER}[.)]|\(?[a-z]\)|\((?:\d\d?|[ivx]{{2,4}})\))[ \t]"
)
TURN_START = (  # a name without a capital must follow a line too short to be wrapped
    r"\[\d[\d:/., APM-]{3,24}\]|<\w{1,30}> |(?:\d[\d:/., APM-]{3,24} )?"
    r"(?:\p{Lu}[\w.'’-]{0,20}+(?: [\p{Lu}\d][\w.'’-]{0,20}+){0,2}|(?<![^\r\n]{50}\r?\n)\p{Ll}[\w.-]{0,20}+): "
)
WHOLE_LINE = r"(?:#{1,6} |={2,6}|```|---)[^\r\n]*+|[^\r\n]{1,200}?\[edit\]"  # a heading, a rule or a fence
