"""Units of measure, by their symbol in a cell or header and by their Wikidata item."""

# Wikidata item, size in the base unit of its kind, symbols.
_UNITS = (
    (11573, 1.0, "m metre metres meter meters"),
    (828224, 1e3, "km kilometre kilometres kilometer kilometers"),
    (174728, 1e-2, "cm"),
    (174789, 1e-3, "mm"),
    (3710, 0.3048, "ft feet foot"),
    (218593, 0.0254, "in inch inches"),
    (253276, 1609.344, "mi mile miles"),
    (25343, 1.0, "m2 sqm sqmetres sqmeters"),
    (712226, 1e6, "km2 sqkm sqkilometres sqkilometers"),
    (35852, 1e4, "ha hectare hectares"),
    (81292, 4046.8564224, "acre acres"),
    (232291, 2589988.110336, "mi2 sqmi sqmiles"),
    (11570, 1.0, "kg"),
    (41803, 1e-3, "g"),
    (191118, 1e3, "t tonne tonnes"),
    (100995, 0.45359237, "lb lbs"),
    (11574, 1.0, "s sec seconds"),
    (7727, 60.0, "min mins minutes"),
    (25235, 3600.0, "h hr hours"),
)
SIZE_BY_ITEM = {item: size for item, size, _ in _UNITS}
SIZE_BY_SYMBOL = {symbol: size for _, size, symbols in _UNITS for symbol in symbols.split()}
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
