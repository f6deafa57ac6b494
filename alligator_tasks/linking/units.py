"""Units of measure, by their symbol in a cell or header."""

# The size in the base unit of its kind, and the symbols.
_UNITS = (
    (1.0, "m metre metres meter meters"),
    (1e3, "km kilometre kilometres kilometer kilometers"),
    (1e-2, "cm"),
    (1e-3, "mm"),
    (0.3048, "ft feet foot"),
    (0.0254, "in inch inches"),
    (1609.344, "mi mile miles"),
    (1.0, "m2 sqm sqmetres sqmeters"),
    (1e6, "km2 sqkm sqkilometres sqkilometers"),
    (1e4, "ha hectare hectares"),
    (4046.8564224, "acre acres"),
    (2589988.110336, "mi2 sqmi sqmiles"),
    (1.0, "kg"),
    (1e-3, "g"),
    (1e3, "t tonne tonnes"),
    (0.45359237, "lb lbs"),
    (1.0, "s sec seconds"),
    (60.0, "min mins minutes"),
    (3600.0, "h hr hours"),
)
SIZE_BY_SYMBOL = {symbol: size for size, symbols in _UNITS for symbol in symbols.split()}
# Some sources drop a statement's unit. It is then most often km for a mile, km2 for a square mile, and so on.
USUAL_SIZE = {
    SIZE_BY_SYMBOL[a]: SIZE_BY_SYMBOL[b] for a, b in (("mi", "km"), ("mi2", "km2"), ("acre", "ha"), ("in", "cm"))
}
MULTIPLIERS = {
    **dict.fromkeys(("k", "thousand", "thousands"), 1e3),
    **dict.fromkeys(("mn", "mln", "million", "millions"), 1e6),
    **dict.fromkeys(("bn", "billion", "billions"), 1e9),
    "trillion": 1e12,
}
