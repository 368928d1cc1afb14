"""Make up `invoices.csv`, in which a rule about three pairs of columns decides the status.

An invoice is flagged exactly when paid != quoted, or delivered > promised, or
billing_country != shipping_country. No other column has a part in it.
"""

import csv
from datetime import date, timedelta
from pathlib import Path

import numpy as np

ROWS = 600
FAULT = 0.2  # the chance of each of the three, which flags about half of the invoices
COUNTRIES = ["AT", "BE", "DE", "DK", "ES", "FR", "IE", "IT", "NL", "PL", "PT", "SE"]
CARRIERS = ["air", "courier", "post", "road"]
PACKING = ["Packed in", "Sent in", "Repacked into", "Split over", "Shipped in"]
PARCELS = ["plain boxes", "padded bags", "wooden crates", "paper sleeves", "recycled cartons"]
REQUESTS = ["leave at", "ring at", "unload at", "ask at", "get a signature at"]
PLACES = ["the front desk", "the side door", "the loading bay", "the gate", "the post room"]


def wrong_by(rng: np.random.Generator) -> int:
    """Cents too many or too few: as often a cent or two as a larger sum."""
    size = rng.integers(1, 3) if rng.random() < 0.5 else rng.integers(3, 1_500)
    return size * rng.choice([-1, 1])


def note(rng: np.random.Generator) -> str:
    packing, parcels, request, place = map(rng.choice, (PACKING, PARCELS, REQUESTS, PLACES))
    return f"{packing} {parcels}; {request} {place} after {rng.integers(7, 12)} in the morning"


def invoice(number: int, rng: np.random.Generator) -> dict[str, object]:
    mispaid, late, abroad = rng.random(3) < FAULT
    quoted = rng.integers(2_000, 90_000)
    paid = quoted + (wrong_by(rng) if mispaid else 0)
    ordered = date(2024, 1, 1) + timedelta(int(rng.integers(366)))
    promised = ordered + timedelta(int(rng.integers(7, 29)))
    delivered = promised + timedelta(int(rng.integers(1, 8) if late else rng.integers(-5, 1)))
    billing, other = rng.choice(COUNTRIES, 2, replace=False)
    shipping = other if abroad else billing
    flagged = paid != quoted or delivered > promised or billing != shipping
    return {
        "invoice_id": f"INV-{number}",
        "ordered": ordered,
        "promised": promised,
        "delivered": delivered,
        "quantity": rng.integers(1, 25),
        "quoted": f"{quoted / 100:.2f}",
        "paid": f"{paid / 100:.2f}",
        "discount": rng.choice(["", "0.05", "0.10", "0.15"], p=[0.4, 0.3, 0.2, 0.1]),
        "billing_country": billing,
        "shipping_country": shipping,
        "carrier": rng.choice(CARRIERS),
        "express": "true" if rng.random() < 0.3 else "false",
        "note": note(rng),
        "status": "flagged" if flagged else "ok",
    }


def main() -> None:
    rng = np.random.default_rng(0)
    invoices = [invoice(10_001 + row, rng) for row in range(ROWS)]
    with Path(__file__).with_name("invoices.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, invoices[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(invoices)


if __name__ == "__main__":
    main()
