"""Loads a catalogue, whatever its layout."""

from collections.abc import Sequence
from pathlib import Path

from haggler.configs.errors import InputError
from haggler.envs.catalog_amazon import read_amazon
from haggler.envs.catalog_csv import read_csv
from haggler.envs.catalog_demo import demo_catalog
from haggler.envs.products import Product

CatalogSource = str | Path | Sequence[Product]


def load_catalog(source: CatalogSource = "demo", columns: Sequence[str] | None = None) -> Sequence[Product]:
    """The products of `demo`, a CSV file or a folder in the Amazon layout. Products pass through unchanged."""
    if source == "demo":
        return demo_catalog()
    if not isinstance(source, str | Path):
        if not source:
            raise InputError("the catalogue holds no products")
        return source
    path = Path(source).expanduser()
    if not path.exists():
        raise InputError(f"{source}: no such catalogue; give a CSV file, a folder in the Amazon layout, or 'demo'")
    products = read_amazon(path) if path.is_dir() or path.suffix.lower() == ".json" else read_csv(path)
    if not products:
        raise InputError(f"{source}: the catalogue holds no products")
    return products
