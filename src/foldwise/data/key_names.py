"""Patterns for the names of columns that identify entities, sites or categories."""

import re

_ENTITY_NOUNS = (
    "pa[tcz]ient(e|en)?|subject|participant|proband|volunteer|person|individual|customer|cliente?|kunden?|user|member"
    "|student|pupil|child|employee|respondent|donor|household|account|player|speaker|applicant|borrower|animal|mouse"
    "|rat|mrn|pid"
)
_SITE_NOUNS = (
    "shop|store|outlet|branch|site|centre|center|hospital|clinic|school|lab|plant|station|farm|firm|sensor|device"
)
_CATEGORY_NOUNS = (
    "product|item|article|sku|brand|make|model|category|type|department|supplier|vendor|merchant|route|airport|city"
    "|town|suburb|district|neighbou?rhood|county|region|zip|post|postal"
)
_SUFFIX = r"[\W_]?(id|no|nr|nbr|num|number|nummer|code|key|name)"
# A rate such as `sales_per_store` is a measurement.
_PREFIX = r"(?!(.*[\W_])?per[\W_]).*[\W_]"
# Whether new rows will belong to new groups cannot be measured without them. A name then suggests the answer.
ENTITY_NAME_PATTERN = re.compile(f"({_ENTITY_NOUNS})({_SUFFIX})?|{_PREFIX}({_ENTITY_NOUNS}){_SUFFIX}", re.IGNORECASE)
SITE_NAME_PATTERN = re.compile(f"({_PREFIX})?({_SITE_NOUNS})({_SUFFIX})?", re.IGNORECASE)
CATEGORY_NAME_PATTERN = re.compile(f"({_PREFIX})?({_SITE_NOUNS}|{_CATEGORY_NOUNS})({_SUFFIX})?", re.IGNORECASE)
_PERSONAL_NOUNS = (
    r"(full|first|last|middle|given|family|maiden|nick|sur|fore|user)[\W_]?name|e[\W_]?mail|(tele|cell)?phone|mobile"
    r"|(e[\W_]?mail|home|street)[\W_]?address|ssn|iban|passport"
)
# A column that identifies a person, unless it starts like `shop_phone`.
PERSONAL_NAME_PATTERN = re.compile(f"({_PREFIX})?({_PERSONAL_NOUNS})({_SUFFIX})?", re.IGNORECASE)
CATEGORY_PREFIX_PATTERN = re.compile(rf"({_SITE_NOUNS}|{_CATEGORY_NOUNS})[\W_].*", re.IGNORECASE)
# These may also belong to a product or a site.
AMBIGUOUS_NAME_PATTERN = re.compile("name|address", re.IGNORECASE)
