"""Invented albums, whose tracks share all but a title and a length, as two stores list them."""

from dataclasses import dataclass
from datetime import date, timedelta
from random import Random

from people import mistyped
from vocabulary import Vocabulary, sometimes

GENRES = ("Rock", "Pop", "Country", "Dance", "Hip-Hop", "Jazz", "Folk", "Classical")


@dataclass(frozen=True)
class Song:
    title: str
    artist: str
    album: str
    genre: str
    label: str
    released: date
    seconds: int


def songs(count: int, rng: Random) -> list[Song]:
    """Return albums of 6 to 14 tracks, of which a few are another take of the one before."""
    words, labels = Vocabulary.invented(2000, rng), Vocabulary.invented(25, rng, 2)
    artists = Vocabulary.of([" ".join(words.some(2, rng)) for _ in range(count // 15)], 10)
    found: list[Song] = []
    while len(found) < count:
        artist, album = artists.one(rng), " ".join(words.some(rng.randint(1, 3), rng))
        released = date(1990, 1, 1) + timedelta(rng.randrange(12_000))
        shared = artist, album, Random(artist).choice(GENRES), labels.one(rng), released
        title = album
        for _ in range(rng.randint(6, 14)):
            found.append(Song(title, *shared, round(rng.lognormvariate(5.4, 0.25))))
            take = f"{title} ({rng.choice(['Live', 'Remix', 'Acoustic'])})"
            title = sometimes(0.06, take, rng, " ".join(words.some(rng.randint(1, 4), rng)))
    return found[:count]


def catalogued(song: Song, rng: Random) -> dict[str, str]:
    return {
        "title": song.title,
        "artist": song.artist,
        "album": song.album,
        "genre": song.genre,
        "copyright": f"{song.released.year} {song.label} Records",
        "released": str(song.released),
        "length": _clock(song.seconds),
        "price": rng.choice(["0.99", "1.29", "1.29"]),
    }


def resold(song: Song, rng: Random) -> dict[str, str]:
    """Return a track as another store has it, in an edition that the whole album shares."""
    edition = Random(song.album + song.artist)
    released = song.released + timedelta(edition.choice([0, 0, 0, 3, 400]))
    title = song.title.replace("(", "- ").replace(")", "")
    return {
        "title": mistyped(title, rng, 0.08) + sometimes(0.15, " [Explicit]", edition),
        "artist": song.artist + sometimes(0.08, " & Friends", rng),
        "album": song.album + sometimes(0.25, " (Deluxe Edition)", edition),
        "genre": sometimes(0.7, song.genre, edition, edition.choice(GENRES)),
        "copyright": sometimes(0.8, f"(C) {released.year} {song.label} Music Ltd", edition),
        "released": sometimes(0.9, f"{released:%B} {released.day}, {released.year}", edition),
        "length": sometimes(0.95, _clock(song.seconds + rng.choice([0, 0, 0, 1, -1, 3])), rng),
        "price": rng.choice(["0.89", "0.99", "1.29"]),
    }


def _clock(seconds: int) -> str:
    return f"{seconds // 60}:{seconds % 60:02}"
