"""What running text holds that is not language, in any layout."""

TAG = r"</?[a-zA-Z][\w:-]*+(?:\s[^<>=]*+=[^<>]*+|\s?/)?>"
PLACEHOLDER = (
    r"(?:\$?\{\{[^{}]{0,500}+\}\}\}?|\{%[^{}]{0,500}?%\}|[$%#]?\{[^{}\s]*+\}"
    r"|%(?<!\d%)(?:\(\w+\)|\d\$)?[-+#0]?\d{0,2}(?:\.\d)?l{0,2}[sdifgxru@](?![^\W_]))"
)
ADDRESS = (
    r"""(?:(?<!\w)(?:[a-z]{2,8}://|www\.)(?:[.,;:!?']{0,3}+(?:[^\s<>()\[\]"“”«».,;:!?']|\([^\s()]{0,99}+\)))++"""
    r"|(?<![\w.+-])[\w.+-]++@[\w-]++(?:\.[\w-]++)++)"
)
ENTITY = r"&(?:[A-Za-z][A-Za-z\d]{1,31}|\#\d{1,7}|\#[xX][\dA-Fa-f]{1,6});"
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
STAND_IN = r"\{X\d+\}"  # itself a placeholder, so no text can be mistaken for one
