"""Invented products in families that differ in one detail, and how shops offer them."""

from dataclasses import dataclass
from random import Random
from string import ascii_uppercase

from people import mistyped
from vocabulary import Vocabulary, digits, sometimes, word

# A kind's names, and the values of the detail in which its family's members differ.
KINDS = (
    (("Solid State Drive", "SSD", "Drive"), ("128 GB", "256 GB", "512 GB", "1 TB", "2 TB")),
    (("Memory Card", "Flash Card", "SD Card"), ("16 GB", "32 GB", "64 GB", "128 GB", "256 GB")),
    (("Monitor", "LED Display", "Screen"), ("22 in", "24 in", "27 in", "32 in", "34 in")),
    (("Headphones", "Headset", "Earphones"), ("Black", "White", "Red", "Blue", "Silver")),
    (("Digital Camera", "Camera", "Compact Camera"), ("12 MP", "16 MP", "20 MP", "24 MP", "36 MP")),
    (("Microwave Oven", "Microwave", "Oven"), ("700 W", "800 W", "900 W", "1000 W", "1200 W")),
    (("Software", "CD-ROM", "for Windows"), ("3.0", "4.0", "5.0", "5.5", "6.0")),
    (("Software", "Suite", "Win/Mac"), ("Standard", "Pro", "Deluxe", "Upgrade", "Academic")),
)  # fmt: skip
PATTER = ("New", "Free Shipping", "Genuine", "Retail Box", "Sale", "In Stock", "2 Year Warranty")


@dataclass(frozen=True)
class Product:
    brand: str
    line: str
    names: tuple[str, ...]
    detail: str
    code: str
    features: list[str]
    price: float


def products(count: int, rng: Random) -> list[Product]:
    """Return families of one to five, which may differ in nothing but the model code."""
    brands, features = Vocabulary.invented(60, rng, 2), Vocabulary.invented(600, rng)
    found: list[Product] = []
    while len(found) < count:
        brand = brands.one(rng)
        names, details = rng.choice(Random(brand).sample(KINDS, 2))
        line = f"{word(rng)} {sometimes(0.4, features.one(rng), rng)}".strip()
        series = "".join(rng.choices(ascii_uppercase, k=rng.randint(2, 3))) + "-" + digits(2, rng)
        shared, price = features.some(10, rng), rng.lognormvariate(4.5, 0.9)
        size, coded = rng.choices([1, 2, 3, 4, 5], [40, 25, 17, 11, 7])[0], "Software" not in names
        by_code_alone = coded and rng.random() < 0.3
        for place, ending in zip(
            rng.sample(range(5), size), rng.sample(range(100), size), strict=True
        ):
            code = f"{series}{ending:02}{sometimes(0.4, rng.choice('BSWX'), rng)}" if coded else ""
            detail, own = details[0 if by_code_alone else place], shared + features.some(2, rng)
            found.append(Product(brand, line, names, detail, code, own, price * 1.2**place))
    return found[:count]


@dataclass(frozen=True)
class Shop:
    """Writes titles in a style of its own, which follows from its name."""

    name: str
    columns: tuple[str, ...]

    def __call__(self, product: Product, rng: Random) -> dict[str, str]:
        style = Random(self.name)
        code = product.code.replace("-", style.choice(["-", "", " "]))
        parts = [
            sometimes(style.uniform(0.6, 1), product.brand, rng),
            sometimes(0.92, product.line, rng),
            sometimes(0.9, product.detail.replace(" ", style.choice([" ", ""])), rng),
            sometimes(0.85, style.choice(product.names), rng),
            " ".join(rng.sample(product.features, rng.randint(0, style.randint(1, 4)))),
        ]
        parts.insert(style.choice([0, 1, 2, 5]), sometimes(style.uniform(0.5, 0.95), code, rng))
        parts.append(sometimes(style.random() / 2, rng.choice(style.sample(PATTER, 2)), rng))
        parts.append(sometimes(style.choice([0, 0, 0.9]), f"| {self.name}", rng))
        title = mistyped(" ".join(filter(None, parts)), rng, 0.05)
        price = product.price * style.uniform(0.9, 1.1) * rng.lognormvariate(0, 0.15)
        about = [product.line, *rng.sample(product.features, rng.randint(2, 10)), code]
        row = {
            "title": style.choice([str, str, str.lower, str.upper])(title),
            "brand": sometimes(style.uniform(0.3, 1), product.brand, rng),
            "description": sometimes(0.7, " ".join([*about, rng.choice(PATTER)]).lower(), rng),
            "price": sometimes(0.8, f"{int(price)}.{style.choice(['99', '95', '00'])}", rng),
            "shop": self.name,
        }
        if rng.random() < 0.08:
            strayed = rng.choice(["brand", "price"])
            row |= {"title": f"{row['title']} {row[strayed]}", strayed: ""}
        return {column: row[column] for column in self.columns}
