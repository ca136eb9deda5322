"""The `demo` catalogue: 1,000 generated products whose cost is 25% to 75% of the list price."""

import random
from functools import cache
from itertools import product as combinations

from haggler.envs.catalog.products import Product

# Category, kind of product, typical price in dollars, and what sets it apart.
KINDS = [
    ("kitchen", "Espresso Machine", 340, "a 15-bar pump and a steam wand"),
    ("kitchen", "Cast-Iron Casserole", 85, "an enamelled finish that goes from hob to oven"),
    ("kitchen", "Chef's Knife", 60, "a 20 cm forged blade"),
    ("kitchen", "Stand Mixer", 280, "a five-litre bowl and three beaters"),
    ("electronics", "Wireless Headphones", 150, "noise cancelling and a 30-hour battery"),
    ("electronics", "27-inch Monitor", 310, "a matte panel and a height-adjustable stand"),
    ("electronics", "Bluetooth Speaker", 70, "a splash-proof case"),
    ("electronics", "Mirrorless Camera", 890, "a 24-megapixel sensor and a kit lens"),
    ("outdoors", "Two-Person Tent", 190, "taped seams and aluminium poles"),
    ("outdoors", "Hiking Backpack", 110, "45 litres of room and a rain cover"),
    ("outdoors", "Commuter Bicycle", 640, "eight gears and disc brakes"),
    ("outdoors", "Head Torch", 28, "three brightness settings and USB charging"),
    ("tools", "Cordless Drill", 120, "two batteries and a carrying case"),
    ("tools", "Mitre Saw", 260, "a sliding 254 mm blade"),
    ("tools", "Socket Set", 48, "forty chrome-vanadium pieces"),
    ("tools", "Pressure Washer", 180, "an eight-metre hose and four nozzles"),
    ("home", "Office Chair", 240, "a mesh back and lumbar support"),
    ("home", "Standing Desk", 450, "two motors and memory presets"),
    ("home", "Robot Vacuum", 330, "room mapping and a charging dock"),
    ("home", "Desk Lamp", 36, "a dimmable warm light"),
]
# No category here is in KINDS, so nothing trained on `demo` has met one.
OTHER_KINDS = [
    ("music", "Acoustic Guitar", 290, "a solid spruce top"),
    ("music", "Digital Piano", 620, "88 weighted keys"),
    ("jewellery", "Silver Pendant", 75, "a 45 cm chain"),
    ("jewellery", "Automatic Watch", 410, "a sapphire crystal"),
    ("pets", "Aquarium Kit", 130, "a 60-litre tank and a filter"),
    ("pets", "Dog Bed", 55, "a washable cover"),
    ("motoring", "Roof Box", 350, "a lid that opens from both sides"),
    ("motoring", "Tyre Inflator", 40, "a digital gauge"),
]
BRANDS = [
    "Alderwick",
    "Brenmoor",
    "Corvale",
    "Dunhollow",
    "Elmstrand",
    "Farrowby",
    "Glenmarrow",
    "Holtmere",
    "Ivelock",
    "Juniver",
]
LINES = [("Essential", 0.6), ("Classic", 0.85), ("Plus", 1.0), ("Pro", 1.35), ("Signature", 1.8)]


@cache
def demo_catalog() -> tuple[Product, ...]:
    return _generate("DEMO", KINDS)


@cache
def other_trades() -> tuple[Product, ...]:
    return _generate("OTHER", OTHER_KINDS)


def _generate(prefix: str, kinds: list[tuple[str, str, int, str]]) -> tuple[Product, ...]:
    rng = random.Random(0)
    products = []
    for number, (kind, brand, (line, scale)) in enumerate(combinations(kinds, BRANDS, LINES), 1):
        category, name, typical_price, feature = kind
        list_price = round(typical_price * scale * (0.85 + 0.3 * rng.random())) * 100 - 1
        cost = round(list_price * (0.25 + 0.5 * rng.random()))
        description = f"From {brand}'s {line} range, with {feature}. New and boxed."
        title = f"{brand} {line} {name}"
        products.append(Product(f"{prefix}-{number:04}", title, list_price, cost, category, description))
    return tuple(products)
