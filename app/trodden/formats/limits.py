"""How much a file may hold. Each limit lies well above what people bring."""

from trodden.domain.errors import TooLarge

MB = 2**20
GB = 2**30

# A 48-hour ride at 1 Hz has 172,800 fixes. With every sensor it takes 10 MB as FIT, 110 MB as
# indented TCX and 70 MB as GeoJSON points.
MAX_ACTIVITY_FIXES = 2_000_000
MAX_FIT_BYTES = 128 * MB
MAX_XML_BYTES = 256 * MB
# Elements outside the points of GPX and TCX are visited one by one. 48 hours of KML have a million.
MAX_XML_ELEMENTS = 3_000_000
# Different names of elements and attributes. A real file has a hundred or two.
MAX_XML_NAMES = 10_000
MAX_XML_DEPTH = 256
# A KML line has all its points in one text.
MAX_XML_TEXT_BYTES = 10 * MB
# NMEA and IGC. 48 hours of NMEA, with the satellites in view, take 90 MB.
MAX_LOG_BYTES = 256 * MB
MAX_GEOJSON_BYTES = 128 * MB
# GeoJSON is parsed whole, at up to 100 bytes of memory for each value.
MAX_GEOJSON_VALUES = 6_000_000

# A location history of 1 GB has about 3 million fixes.
MAX_FILE_FIXES = 6_000_000
MAX_TABLE_BYTES = 2 * GB
MAX_TRACKS = 100_000
MAX_SESSIONS = 1_000
# One upload stores them all in one transaction. A swimrun changes its sport about 50 times.
MAX_UPLOAD_PARTS = 200
MAX_RESTARTS = 10_000
MAX_LINE_CHARS = 2**16
MAX_JSON_DEPTH = 64
# One tag of an XML file, or one entry of a location history.
MAX_ENTRY_BYTES = 4 * MB

MAX_IMPORT_BYTES = 8 * GB
# Garmin's export has zips in a zip, and people zip that again.
MAX_ARCHIVE_DEPTH = 5
MAX_ARCHIVE_MEMBERS = 500_000
# A zip's list of its files is read whole. This has room for about 200,000.
MAX_LISTING_BYTES = 24 * MB
MAX_MEMBER_BYTES = 4 * GB
MAX_UNPACKED_BYTES = 64 * GB
# Tracks shrink up to about 50 times, and a bomb 1,000 times for each layer.
MAX_UNPACKED_RATIO = 200
# So little is harmless at any ratio.
FREE_UNPACKED_BYTES = 32 * MB


def check(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise passed(limit, what)


def passed(limit: int, what: str) -> TooLarge:
    return TooLarge(f"The limit of {limit:,} {what} is passed.")
