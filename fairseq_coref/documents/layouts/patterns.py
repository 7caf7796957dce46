"""What running text holds that is not language, in any layout."""

TAG = r"</?[a-zA-Z][\w:-]*+(?:\s[^<>=]*+=[^<>]*+|\s?/)?>"
PLACEHOLDER = (
    r"(?:\$?\{\{[^{}]{0,500}+\}\}\}?|\{%[^{}]{0,500}?%\}|\{\#\s[^{}]{0,500}?\#\}|\$\{ [\w.]++ \}|[$%#]?\{[^{}\s]*+\}"
    r"|%%\w++%%|%[A-Z_]{3,99}+%|\*\|[\w:]++\|\*"
    r"|%(?<!\d%)(?:\(\w+\)|\d\$)?[-+#0]?\d{0,2}(?:\.\d)?l{0,2}[sdifgxru@](?![^\W_]))"
)
ADDRESS = (
    r"""(?:(?<!\w)(?:[a-z]{2,8}://|www\.)(?:[.,;:!?']{0,3}+(?:[^\s<>()\[\]"“”«».,;:!?']|\([^\s()]{0,99}+\)))++"""
    r"|(?<![\w.+-])[\w.+-]++@[\w-]++(?:\.[\w-]++)++)"
)
IDENTIFIER = (  # a path, a file, a variable, a call, an account or a flag
    r"(?<![\w./@-])(?:(?:~|\.\.?)?(?:/[\w.-]*\w){2,}+|(?:[\w.-]++/)++[\w-]++\.[a-z]{1,5}\b"
    r"|(?:[\w-]++\.){1,9}(?:com|org|net|io|txt|md|pdf|docx|xlsx|csv|json|ya?ml|toml|xml|html|css|js|py|sh|zip|png|jpg)\b(?:/[\w.-]*\w)*+"
    r"|(?:\w++\.){0,9}+(?:\w++\(\)|_*+[^\W_]++(?:_++[^\W_]++)++_*+)|@\w{2,}+|(?<=\w )--[a-z][a-z-]{2,}[a-z])"
)
FRONT_MATTER = r"(?s) ?(?:---[ \t]*(?!\n ?\n)(?:\n.*?)??\n ?(?:---|\.\.\.)|\+\+\+[ \t]*\n.*?\n ?\+\+\+)[ \t]*(?=\n|\Z)"
ENTITY = r"&(?:[A-Za-z][A-Za-z\d]{1,31}|\#\d{1,7}|\#[xX][\dA-Fa-f]{1,6});"
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
STAND_IN = r"\{X\d+\}"  # itself a placeholder, so no text can be mistaken for one
