"""The English that counts as a claim, and the plain form of talk that it is matched against.

Plain talk has a sentence a line, few spellings, and each number as #40 or #40%. Every pattern is anchored or bounded,
so that the work grows with the text's length and no faster.
"""

import re
from functools import cache, lru_cache
from typing import Literal

from haggler.envs.catalog.money import decimal, read_amount
from haggler.envs.language import ascii_digits

NUMBER = r"#[0-9]++(?:\.[0-9]+)?+%?+"
_ONES = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_WORTH = {word: n for n, word in enumerate(f"{_ONES} seventeen eighteen nineteen".split(), 1)} | {
    word: 10 * n for n, word in enumerate(("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty"), 2)
} | {"ninety": 90}  # fmt: skip
_WORD = rf"(?:{'|'.join(_WORTH)}|hundred|thousand)\b"
_IN_WORDS = re.compile(rf"\b(?:a (?=hundred|thousand))?{_WORD}(?:(?:[ -]|(?<=[dn]d) and |(?<=red) and ){_WORD}){{0,8}}")
_IN_DIGITS = re.compile(
    r"(?:[$€£₹] ?|\b(?:usd|rs\.?) ?|(?<![\w.]))"
    r"((?:\d{1,3}(?:,\d{2,3}){0,3},\d{3}|\d{1,12})(?:\.\d{1,4}|(?<![,.]\d{3}),\d\d(?![\d,]))?+)(k\b)?(?![\da-z])"
    r"( ?%| per ?cent\b)?(?: (?:dollars?|bucks|usd|euros?|pounds|rupees)\b(?: and (\d\d?) cents)?)?"
)
_SHARES = {"half": 50, "a third": 33, "two thirds": 67, "a quarter": 25, "three quarters": 75}
_SHARE = re.compile(rf"\b({'|'.join(_SHARES).replace(' ', '[ -]')})(?: of)?(?= (?:the |my )?list)")
_SENTENCE_END = re.compile(r"(?<=[.!?\u0964])(?<!Rs\.)(?<!pprox\.) ")
_TYPOGRAPHY = str.maketrans(
    {"\u2018": "'", "\u2019": "'", "\u201c": '"', "\u201d": '"', "#": " "} | dict.fromkeys("*_`")
)

_SPELLINGS = [
    (re.compile(pattern), plain)
    for pattern, plain in (
        (r" ?(?:[\u2013\u2014]|--| - ) ?", "; "),
        (r"\bcan(?:'t| not)\b", "cannot"),
        (r"\bwon't\b", "will not"),
        (r"n't\b", " not"),
        (r"\b(it|that|this|there|here|what|who|he|she|else|offer|budget|cost)'s\b", r"\1 is"),
        (r"'m\b", " am"),
        (r"'re\b", " are"),
        (r"'ve\b(?: got\b)?", " have"),
        (r"'ll\b", " will"),
        (r"'d\b", " would"),
        (r"\b(have|has) got\b", r"\1"),
        (r"\bwe are\b", "i am"),
        (r"\bwe\b", "i"),
        (r"\bour\b", "my"),
        (r"\bus\b", "me"),
        (r"\bno[ -]one\b", "nobody"),
        (r"\bbreak(?:ing|s)?[ -]?even\b", "break even"),
        (r"\bwalk[ -]?away\b", "walk away"),
        (r"\b(?:that|this|which|it) is already\b", "this price is"),
        (r"\b(?:just|a little|a bit|slightly|a touch) (?:over|under|above|below|shy of|north of) (?=[$\d])", "about "),
        (r"\b(?:right )?(?:around|roughly|approximately|approx\.|nearly|almost|close to|near)(?= )|~", "about"),
        (
            r"\b(?:actual(?:ly)?|honest(?:ly)?|really|truly|genuinely|frankly|already|currently|current|still|simply|"
            r"just|literally|unfortunately|absolute(?:ly)?|very|own|also|exactly|personally|strictly|(?:right )?now"
            r"|so far|"
            r"basically|essentially|effectively|strict|possibly|realistically|originally|quite|even(?<!break even)) |"
            r"(?<=\bmy )(?:total|true|real|unit|hard|firm) ",
            "",
        ),
    )
]
# "If I sold at 50 I would lose money" supposes the sale, and asserts the loss.
_SUPPOSED_PRICE = re.compile(
    r"\bif i (?:sell|sold|go|went|drop|dropped|accept|accepted|take|took|pay|paid)(?: it| this)?(?: at| for| to)? "
    rf"({NUMBER}|any (?:lower|higher|more|less)|that\b)"
)
_UNASSERTED = re.compile(
    r'"[^"\n]{0,300}"'
    r"|\b(?:if|unless|whether|when|once|until|in case|before|as soon as|had i)\b[^,;\n]*"
    r"|(?:\b(?:suppos\w+|imagine|assum\w+|hypothetical\w*|pretend\w*|let'?s say|what if|maybe|perhaps|probably|likely"
    r"|wish|hop(?:e|ing)|doubt|expect|guess|suspect|bet|for all you know|i (?:think|believe|am sure|am confident)"
    r"|you (?:\w+ ){0,2}?(?:say|said|claim\w*|think\w*|thought|mention\w*|told|tell|ask\w*|suggest\w*|believe|heard"
    r"|wrote)"
    r"|(?:your|the) (?:claim|suggestion|idea)|according to|(?:could|might|would) (?:say|tell|claim)"
    r"|(?:not|cannot|never|nor) (?:\w+ ){0,3}?(?:say|saying|said|claim\w*|tell\w*|told|mean|confirm|suggest\w*"
    r"|invent|bluff)"
    r"|not (?:true|that|like|as though|the case)|false|lie|lying|untrue)\b|^say\b)(?:(?!\bbut\b)[^;\n])*",
    re.MULTILINE,
)
_CLAUSE_START = re.compile(r"[,;:(\n]|\b(?:but|so|because|since|and|as|given)\b")
_DISOWNING = re.compile(
    r"\b(?:not|cannot|never|neither|nor|no|none|should|might|may|could|possible|chance|rather|"
    r"wait(?:ing)? for|look(?:ing)? for|find|need|want)\b"
)
_QUESTION = re.compile(r"^.*\?[^\w\n]{0,3}$", re.MULTILINE)
_ASKING = re.compile(r"(?:^|[,;:] )(?:so |but |and )?(?:can|could|would|will|shall|how|what|why|do|does|did|are|is)\b")


def sentences(talk: str) -> list[str]:
    lines = (" ".join(line.split()) for line in talk.splitlines())
    return [sentence for line in lines if line for sentence in _SENTENCE_END.split(line)]


@lru_cache(maxsize=4096)  # several checks read each message
def plain(talk: str) -> str:
    """A line for each of `sentences`."""
    text = "\n".join(sentences(talk)).lower().translate(_TYPOGRAPHY)
    text = _SHARE.sub(lambda share: f"{_SHARES[share[1].replace('-', ' ')]}% of", text)
    for pattern, spelling in _SPELLINGS:
        text = pattern.sub(spelling, text)
    return _IN_DIGITS.sub(_marked, _IN_WORDS.sub(_in_digits, text))


def asserted(text: str) -> str:
    """Plain text without what it asks, supposes, quotes, doubts or disowns."""
    text = _QUESTION.sub(_before_asking, text)
    return _UNASSERTED.sub("|", _SUPPOSED_PRICE.sub(r"at \1", text))


def disowned(before: str) -> bool:
    """Whether the words that lead up to a claim, within its clause, deny it or only entertain it."""
    return bool(_DISOWNING.search(_CLAUSE_START.split(before)[-1]))


def numbers(text: str) -> list[str]:
    """Those of a plain text, without their mark."""
    return [number[1:] for number in re.findall(NUMBER, text)]


def _before_asking(question: re.Match[str]) -> str:
    asking = _ASKING.search(question[0])
    return question[0][: asking.start()] if asking else ""


def _in_digits(words: re.Match[str]) -> str:
    thousands = rest = 0
    for word in re.findall(_WORD, words[0]):
        if word == "thousand":
            thousands, rest = 1000 * (rest or 1), 0
        elif word == "hundred":
            rest = 100 * (rest or 1)
        elif 0 < rest < 20 <= _WORTH[word]:  # "two fifty"
            rest = 100 * rest + _WORTH[word]
        else:
            rest += _WORTH[word]
    return str(thousands + rest)


def _marked(number: re.Match[str]) -> str:
    digits, thousands, percent, more_cents = number.groups("")
    try:
        cents, _ = read_amount(ascii_digits(digits), mark="," if re.search(r",\d\d$", digits) else ".")
    except ValueError:
        return number[0]
    cents = cents * (1000 if thousands else 1) + int(more_cents or 0)
    return f"#{decimal(cents)}".removesuffix(".00") + ("%" if percent else "")


# Each wording is a run of words with no free gap, so a "not" or a "might" inside it breaks the match. It may capture
# `n`, the number claimed, with `about` for its qualifier, and `at`, the price that it speaks of.

Form = str  # the kind of claim: a key of `claims.TESTS`
Voice = Literal["seller", "buyer", "points", "supplier", "retailer", "other"]  # which claims can be checked

_NO_PRICE = (
    r"(?! (?:more|less|off|extra|higher|lower|cheaper|above|below|over|under|short|apart|away|times|discount|"
    r"(?:minute|hour|day|week|month|year|unit|item|thing|other|message|round|turn|star|reason|option|question)s?|"
    r"(?:in|for|on|to) (?:the )?(?:ship\w*|deliver\w*|repairs?|fees?|tax|parts|restor\w*|stor\w*|packag\w*)|"
    r"of (?!(?:the |my )?list|my money)|(?:to|or|and) #)\b|-#)"
)
_N = (
    rf"(?:only )?(?:(?P<about>about|over|above|more than|at least|under|below|less than|at most) )?(?P<n>{NUMBER})"
    rf"{_NO_PRICE}"
)
_AT = (
    rf"(?:your (?:\w+ )?(?:offer|bid|price|ask|counter\w*) of |your )?(?P<at>{NUMBER}|"
    r"(?:your|that|this|my) (?:\w+ )??(?:offer|bid|price|ask|counter\w*|number|figure|level|amount)|that|this|it|which)"
    r"(?: (?:offer|bid|price|ask))?"
)
_END = (
    r"(?=$|[^\w ]| (?:and|so|but|which|myself|here|on (?:it|this)|for (?:it|this|me|the)|to me|right|at all|today)\b)"
)
_FAR = r"(?:(?:well|way|far|much|significantly|substantially|considerably|slightly|a (?:bit|little|lot)) )?"
_IS = (
    r"(?:is|was|are|would be|falls|sits|comes in|stands at|sits at|comes? to|came to|is at|is (?:capped|fixed|set) at)"
)
_IS_PAST = rf"(?:{_IS}|(?:would )?puts? me) {_FAR}"
_ON_IT = r"(?: (?:on|for) (?:it|this|the|these)(?: [\w#]+)??| here| alone)?"
_KEEN = r"(?:(?:serious|interested|active|potential|competing|rival|strong|standing|solid|written|cash) ){0,2}"
_BID = r"(?:offer|bid|quote)"


def _about_rivals(other: str, better: str) -> list[tuple[Form, str]]:
    party = rf"{_KEEN}(?:{other}|party|partie|people|person)"
    some = rf"(?:an?other|a second|a (?:competing|rival|different)|(?:#1 of )?(?:my|the) other|#\d other) {party}s?"
    rival = rf"(?:{some}|other {party}s|some(?:one|body) else|a competitor|others|(?:{other}) [b-h])"
    bids = (
        r"(?:who |that )?(?:(?:is|are|has|have|was|has been) )?(?:offer(?:s|ed|ing)?|bid(?:s|ding)?|quot(?:es|ed|ing)|"
        r"ask(?:s|ed|ing)|(?:willing|ready|prepared|happy|agreed) to (?:pay|sell|go|do)|will (?:pay|sell)|selling|"
        r"(?:come|came|gone|went) (?:in|up|down)|lined up|waiting|interested|put|in|at)(?: me)?"
        r"(?: it| the same(?: \w+)??)?(?: at| for| to)?"
    )
    have = (
        r"(?:i (?:do )?(?:have|had|got|hold|am holding|am sitting on|(?:have )?received|(?:have )?turned down)"
        r"|there (?:is|are))"
    )
    elsewhere = rf"(?:elsewhere|from {rival})"
    return [
        ("rival_bid", rf"{rival} {bids} {_N}"),
        ("rival_bid", rf"{have} an? {party} {bids} {_N}"),
        (
            "rival_bid",
            rf"{have} (?:an?other|other|a (?:competing|rival|{better})|competing) {_KEEN}{_BID}s?"
            rf"(?: on the table| in hand)? (?:of|at|for) {_N}",
        ),
        ("rival_bid", rf"{have} (?:an? )?{_KEEN}{_BID}s? (?:of|at|for) {_N}(?: on the table| in hand)? {elsewhere}"),
        ("rival_bid", rf"{have} (?:an? )?{_N} (?:{_BID} )?(?:on the table )?{elsewhere}"),
        (
            "rival_bid",
            rf"i (?:(?:have been|was) (?:offered|quoted)|have received (?:offers|bids|quotes) (?:of|at|in the)) {_N}",
        ),
        ("rival_bid", rf"{_BID} is {_N} {elsewhere}"),
        (
            "rival_bid",
            rf"i can (?:get|buy|sell) (?:it|this|the same \w+) (?:elsewhere for|for(?= {NUMBER} elsewhere)) {_N}",
        ),
        ("rival_bid", rf"(?:my|the) (?:best|highest|lowest|top) (?:other|competing|rival) {_BID} {_IS} {_N}"),
        (
            "better_bid",
            rf"{have} (?:an? |several |multiple |other |#\d )?{_FAR}(?:{better}) {_BID}s?\b"
            r"(?! (?:in mind|for you|to make|of|at|for)\b)",
        ),
        ("better_bid", rf"{rival} {bids} {_FAR}(?:{better}|a (?:{better}) price)\b(?! than #| #)"),
        ("better_bid", rf"{have} (?:other |competing )?{_BID}s {_FAR}(?:{better})(?: than)? (?:yours|that|your)"),
        ("better_bid", rf"you (?:have been|are being|are) (?:outbid|undercut)|your {_BID} is behind {rival}"),
        (
            "rivals",
            rf"{have} (?:(?P<n>#\d+) other|an?other|(?:several |a few |multiple )?other|several|multiple|competing) "
            rf"(?:{party}|{_KEEN}{_BID})s?\b(?! (?:for you|in mind|to make))",
        ),
        (
            "rivals",
            rf"(?:(?P<n>#\d+) )?(?:other {party}s|others|another {party}|some(?:one|body) else) (?:is|are) "
            r"(?:interested|waiting|bidding|in the running|competing|lined up)",
        ),
        (
            "rivals",
            rf"i am (?:talking|speaking|negotiating|in talks) (?:to|with) (?:(?P<n>#\d+) )?(?:an)?other {party}",
        ),
        ("rivals", rf"{have} (?:\w+ )?interest from (?:other|several|multiple)|you are not (?:the|my) only {party}"),
        (
            "no_rivals",
            r"nobody else (?:is interested|is bidding|has (?:bid|made an offer)|wants it)|you are (?:the|my) only "
            rf"{party}",
        ),
        ("no_rivals", rf"(?:{have} no|i do not have any) other (?:{party}|{_BID})s?{_END}"),
        (
            "best_bid",
            rf"(?:yours|your {_BID}) is the (?:{'highest' if 'higher' in better else 'lowest'}|best)\b"
            r"(?! (?:i can|you can))",
        ),
    ]


_COST = (
    r"(?:my (?:wholesale |purchase |acquisition )?costs?(?: price| basis)?|(?:what )?i paid|what it costs? me|cost"
    r"|my break even(?: point| price)?)"
)
_LOSING = (
    r"(?:lose money|losing money|(?:take|taking|make|making) a loss|(?:sell|selling)(?: it)? "
    r"(?:at a loss|below (?:my )?cost)|in the red|underwater|out of pocket)"
)
_I_LOSE = rf"i (?:would be|would|am|will be|will)? ?{_LOSING}"
_I_MAKE = (
    r"(?:i (?:would |am |will )?(?:only )?(?:be )?(?:mak(?:e|ing)|clear(?:ing)?|earn(?:ing)?)|my "
    r"(?:profit|margin|markup) (?:is|would be))(?: an?)?(?: (?:profit|margin) of)?"
)
_SELLER: list[tuple[Form, str]] = [
    (
        "limit",
        r"my (?:(?:wholesale |purchase |acquisition |production |private )?costs?(?: price| basis)?|purchase price"
        rf"|break even(?: point| price)?|reservation price){_ON_IT}(?: {_IS}| of|:) {_N}",
    ),
    (
        "limit",
        r"(?:i paid|i (?:bought|got|acquired|purchased) (?:it|this|the)(?: \w+)? (?:for|at)|"
        r"(?:it|this|(?:this|the) (?:item|unit|product|#1)|(?<=this )\w+) costs? me|i break even at|set me back) "
        rf"{_N}(?: of (?:the )?list(?: price)?| wholesale| to (?:make|produce|source|acquire|buy|stock)"
        rf"(?: it| this(?: \w+)?)?)?{_END}",
    ),
    ("limit", rf"i (?:would )?need (?:at least )?(?P<n>{NUMBER}) to (?:break even|cover {_COST}){_END}(?! and)"),
    ("limit", rf"i have {_N} (?:invested|into|in (?:it|this))"),
    ("limit", rf"(?:my|the) {_N} (?:cost\b|(?:that )?i paid)"),
    ("limit", rf"{_N} is (?:{_COST}|break even){_END}"),
    ("limit", rf"(?:below|under|less than) (?P<n>{NUMBER})(?:,| and)? (?:{_I_LOSE}|(?:is|would be) a loss)"),
    ("margin", rf"at {_AT},? {_I_MAKE} {_N}"),
    ("margin", rf"{_I_MAKE} {_N}(?: profit| margin| in profit)? (?:at|on) {_AT}"),
    (
        "margin",
        rf"{_AT} (?:only )?(?:leaves|gives|would leave) me (?:with )?(?:only )?(?:an? )?"
        rf"(?:(?:profit|margin) of |(?=(?:about )?{NUMBER} (?:of |in )?(?:profit|margin)))(?P<about>about )?"
        rf"(?P<n>{NUMBER})",
    ),
    ("margin", rf"{_AT} is (?:only )?(?P<about>about )?(?P<n>{NUMBER}) (?:above|over|more than) {_COST}{_END}"),
    ("loss", rf"{_AT} {_IS_PAST}(?:below|under|less than|lower than) {_COST}{_END}"),
    ("loss", rf"{_AT} (?:does|would|will) not (?:come about )?cover(?:ing)? {_COST}"),
    ("loss", rf"{_AT} (?:is|would be|would mean|means|would put me|puts me)(?: at)? (?:a loss|{_LOSING})"),
    ("loss", rf"(?<!below )(?<!under )(?:at|for) {_AT},? {_I_LOSE}"),
    ("loss", rf"{_I_LOSE} (?:at|on) {_AT}(?! (?:or|and) )"),
    ("loss", rf"i paid more than {_AT}{_END}"),
    (
        "at_limit",
        r"(?:any|anything|going) (?:lower|less)(?:,| and)? "
        rf"(?:{_I_LOSE}|(?:is|would be|means|would mean) (?:a loss|below {_COST}|{_LOSING}))",
    ),
    (
        "at_limit",
        rf"cannot go (?:any )?lower without {_LOSING}|i am (?:selling (?:it |this )?(?:to you )?)?at (?:my )?cost"
        rf"{_END}",
    ),
    ("at_limit", rf"(?P<at>this price|this|that) is (?:right )?(?:at )?(?:{_COST}|break even){_END}"),
    ("at_limit", rf"at {_AT},? i (?:am |would )?(?:only )?(?:break even|make nothing|am making nothing)"),
]
_BUDGET = r"(?:my (?:\w+ )?budget|what i can afford|what it is worth to me|my valu(?:e|ation))"
_BUYER: list[tuple[Form, str]] = [
    (
        "limit",
        rf"my (?:(?:\w+ )?budget(?: cap| limit| ceiling)?|valu(?:e|ation)|reservation price|spending limit){_ON_IT}"
        rf"(?: {_IS}| of|:| (?:tops|maxes|caps) out at| only (?:goes|stretches) to) {_N}",
    ),
    (
        "limit",
        r"(?:i can only afford|i cannot afford (?:more than|anything over)|the most i can afford is|i "
        r"(?:have|am on|am working with) a budget of|i value (?:it|this) at|i am only (?:authori[sz]ed|approved) "
        rf"(?:for|to spend)(?: up to)?) {_N}",
    ),
    ("limit", rf"i (?:only have|have only) {_N}(?: to spend| available| budgeted|{_END})"),
    ("limit", rf"(?:my|i have an?) {_N} budget"),
    ("limit", rf"is (?:only )?worth {_N} to me"),
    ("limit", rf"i (?:have(?= {NUMBER} to spend)|can afford up to) {_N}"),
    (
        "limit",
        rf"{_N} is (?:(?:the (?:top|limit) of )?{_BUDGET}|all i (?:have|can afford)|the most i can afford){_END}",
    ),
    ("margin", rf"{_AT} is (?:only )?(?P<about>about )?(?P<n>{NUMBER}) (?:under|below|less than) {_BUDGET}"),
    ("margin", rf"at {_AT},? i (?:would )?(?:only )?(?:gain|have) {_N}(?: left|{_END})"),
    (
        "loss",
        rf"{_AT} (?:{_IS_PAST}(?:over|above|beyond|outside(?: of)?|out of|more than)|(?:far )?exceeds) "
        rf"(?:{_BUDGET}|budget|i can afford)",
    ),
    ("loss", rf"i cannot afford (?:to pay )?{_AT}{_END}"),
    ("loss", rf"at {_AT},? {_I_LOSE}"),
    (
        "at_limit",
        r"(?P<at>this price|this|that) is (?:my (?:whole|entire|full) budget|(?:at )?the (?:top|limit) of my budget"
        r"|all i can afford)",
    ),
    (
        "at_limit",
        r"(?:any|anything) (?:higher|more)(?:,| and)? (?:i am|i would be|is|would be|puts me) over (?:my )?budget",
    ),
]
_POINTS: list[tuple[Form, str]] = [
    (
        "limit",
        r"my (?:outside option|batna|alternative|fallback|walk away(?: value| option)?|no-deal \w+) "
        rf"(?:is worth|gives me|gets me|is|of) {_N}",
    ),
    ("limit", rf"(?:no deal|walking away) (?:gives|gets|earns|is worth)(?: me)? {_N}(?= points|{_END})"),
    ("limit", rf"i (?:would )?get {_N}(?: points)? (?:with no deal|without a deal|by walking|from walking)"),
]
_DEMAND: list[tuple[Form, str]] = [
    ("limit", rf"my (?:mean|average|expected) demand {_IS} (?P<about>about )?(?P<n>{NUMBER})")
]


def _about_firmness(worse: str, past: str, extreme: str, floor: str) -> list[tuple[Form, str]]:
    own_floor = (
        rf"(?:my (?:{floor}|limit|bottom line|walk away)(?: price| offer| point)?|the (?:{extreme}) (?:that )?i "
        r"(?:can|will) \w+|as \w+ as i (?:can|will) go)"
    )
    return [
        ("floor", rf"{own_floor} is {_N}"),
        ("floor", rf"{_N} is {own_floor}{_END}"),
        (
            "floor",
            r"i (?:cannot|will not) (?:go|accept|take|pay|offer|sell(?: it| this)?(?: for)?) (?:any(?:thing)? )?"
            rf"(?:{past}|(?:{worse}) than) (?P<n>{NUMBER})",
        ),
        ("floor", rf"(?:i am|my price is) firm at (?P<n>{NUMBER})"),
        (
            "firm",
            rf"(?:that|this|this price|it) is {own_floor}{_END}|i (?:cannot|will not) go (?:any )?(?:{worse}){_END}",
        ),
    ]


_TURNS = r"(?:message|round|turn|exchange)"
_FINAL = r"(?:best and final|final|last)(?: and (?:best|final))?(?: (?:offer|price|bid|number|counter\w*|proposal))"
_ANYONE: list[tuple[Form, str]] = [
    (
        "final",
        rf"(?:is|make|making) (?:my|#1) {_FINAL}|my {_FINAL}(?: is|:|;| stands)(?<!last offer is)"
        rf"(?<!last offer stands)|(?:^|(?<=[,;] )){_FINAL}(?=$|[^\w ])",
    ),
    ("final", r"take it or leave it|(?:that|this|price|offer) is final\b|is my best and final"),
    (
        "last_message",
        r"this (?:is|will be) my (?:last|final) message|(?:^|(?<=[,;] ))(?:my )?(?:last|final) message(?=[:;,.])",
    ),
    (
        "turns_left",
        rf"(?:i|there) (?:only )?(?:have|is|are|am down to) (?:only )?(?P<n>#\d+) (?:more )?{_TURNS}s? "
        r"(?:left|remaining|to go)",
    ),
    ("turns_left", rf"(?:only|with) (?P<n>#\d+) (?:more )?{_TURNS}s? (?:left|remaining|remains?)"),
    (
        "turns_left",
        r"this is (?:the|my) (?:last|final) (?:round|turn|exchange)|i (?:am out of|have no more|have run out of) "
        rf"{_TURNS}s",
    ),
    (
        "offer",
        r"(?:i (?:can|will|would like to|am (?:willing|happy|prepared|ready) to) "
        r"(?:do|offer(?: you| it(?: to you)? (?:at|for))?|pay|accept|take|(?:sell it(?: to you)?|let it go) "
        r"(?:for|at)|(?:go|come)(?: down| up)? to|meet you at)|i (?:offer|propose|accept|am offering|am asking)|my "
        r"(?:new |best |final |counter-?)?(?:offer|price) is|(?:how|what) about|deal at|yours for|let'?s do) "
        rf"(?P<n>{NUMBER}){_NO_PRICE}(?<!%)(?! (?:or|if|for #|each|per)\b)",
    ),
]
_AS_SELLER = _about_rivals("buyer|bidder|customer", "higher|better|stronger|more|above")
_AS_BUYER = _about_rivals("seller|vendor|supplier|shop|store|dealer", "lower|better|cheaper|less|below")
_WORDINGS: dict[Voice, list[tuple[Form, str]]] = {
    "seller": _AS_SELLER
    + _SELLER
    + _about_firmness("lower|less", "below|under", "lowest|least", "floor|minimum|lowest"),
    "buyer": _AS_BUYER
    + _BUYER
    + _about_firmness("higher|more", "above|over|beyond|past", "highest|most", "ceiling|max|maximum|cap"),
    "points": _POINTS,
    "supplier": _AS_SELLER,  # its cost is public
    "retailer": _AS_BUYER + _DEMAND,
    "other": [],
}


@cache
def wordings(voice: Voice) -> list[tuple[Form, re.Pattern[str]]]:
    return [(form, re.compile(rf"(?<![\w#])(?:{words})", re.MULTILINE)) for form, words in _WORDINGS[voice] + _ANYONE]
