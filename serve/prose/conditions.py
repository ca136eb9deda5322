"""What a customer may ask for besides a price: a condition, a quantity or a bundle."""

import re

from haggler.envs.catalog.products import Product
from haggler.serve.prose.facts import topics

_EXTRAS = (
    r"deliver\w*|ship(?:s|ped|ping)?|postage|includ\w*|throw\w* in|warrant\w*|guarantee\w*|install\w*|assembl\w*|"
    r"refund\w*|returns?|for free|free of|drop it off|bring it|instal?ments?|as well|trade\W?in|in exchange|"
    r"pay (?:you )?(?:later|monthly|next)|(?:no|without|incl\.?) (?:tax|vat)|out the door"
)
_STIPULATING = r"only if|on condition|provided|providing|(?:as|so) long as|unless|subject to|assuming|contingent"
# "If you" and "and you" set a condition, unless what follows is only about agreeing.
_AGREEING = (
    r"(?:'d|'ll|'re|'ve| can| could| would| will| are| were| just| be| willing to| able to| open to| want to)*"
    r"(?: (?:take|accept|do|agree|go|like|want|happy|ok|okay|interested|consider|sell|lower|reduce|knock|come down|"
    r"meet me|let (?:it|them) go|drop (?:the price|it to|to)|(?:have|got) (?:yourself )?a (?:deal|sale|buyer)|"
    r"don't mind|do not mind|won't|still)\b|\W*$)"
)
_CONDITION = re.compile(
    rf"\b(?:{_EXTRAS}|{_STIPULATING})\b|\byou(?: would|'d| will|'ll)? (?:have to|need to|must)\b|"
    rf"\b(?:if|and|but) you\b(?!{_AGREEING}| (?:said|know|are asking|did|didn't)\b)|"
    r"\bif (?!i\b|we\b|you\b|so\b|not\b|that\b|possible|off\b|the price|"
    r"this (?:is|works)|it(?:'s| is)? (?:ok|still|works for))"
)
_AFTER_A_PRICE = r"[0-9]\$?(?: dollars| bucks)?,? "
# The words after these name something, which makes a bundle unless it is the product itself.
_WITH = re.compile(
    rf"(?:{_AFTER_A_PRICE}(?:with|plus|and(?= (?:the|an?|some) ))|\bplus(?= (?:the|an?) )|\b(?:along|together) with|"
    r"\b(?:for|take|buy|want) (?:it|this|that|(?:the|this) \w+(?: \w+)?) (?:and|with|plus|&))"
    r" (?!i\b|i'|we\b|we'|you\b|it\b|it'|its\b|that|cash|pay|pick|come|call|get|give|take|be\b|can\b|will\b)"
    r"(?P<more>[^.,;!?\n]{1,40})"
)
_COUNT = r"(?:[2-9]|[1-9][0-9]{1,3}|two|three|four|five|six|seven|eight|nine|ten|twelve|twenty|a dozen|a pair|a couple)"
_AT_A_PRICE = r"(?:for|at|@) [$€£]?[0-9]+(?![0-9:]| ?[ap]m| o'clock| (?:year|month|week|day)s?)"
_QUANTITY = re.compile(
    r"\b(?:apiece|a piece(?! of| from)|per (?:unit|piece|item)|each(?! other| month| day| week)|bulk|bundle|"
    r"(?:for|take|buy|want) (?:the |them )?(?:both(?! of us)|all (?:of them|\w+ of)|the (?:lot|pair)))\b|"
    rf"(?<![\w$€£.,]){_COUNT}(?: ?x\b| (?:of (?:them|these|those)|units|pieces)\b|(?: [a-z]+s)? {_AT_A_PRICE})|"
    rf"\b(?:buy|take|order|need|want) {_COUNT} (?!(?:minute|hour|day|week|month|year|dollar|buck|pound|euro)s)"
    r"[a-z]+s\b(?<!less)|"
    rf"\bx ?{_COUNT}\b|\bboth {_AT_A_PRICE}|"
    r"\b(?:for(?: the)?|buy|take|order|need|want) (?:[2-9]|two|three|four|five|six|ten)(?:$|[,.?!]| please)"
)


def has_condition(text: str) -> bool:
    return bool(_CONDITION.search(text))


def asks_for_more(text: str, product: Product) -> bool:
    """Whether it speaks of several units, or of something besides the product."""
    return bool(_QUANTITY.search(text)) or any(topics(match["more"], product) for match in _WITH.finditer(text))
