"""A made-up list of vendors as a purchasing department might keep it, and orders that name them."""

VENDORS = [
    ["Vendor No", "Vendor Name", "City", "Tax ID", "Parent"],
    ["V-001", "Norvex Mining", "Leeds", "GB104", ""],
    ["V-002", "Aldermoor Mills", "Bristol", "GB218", "V-001"],
    ["V-003", "Corvane Software", "Cork", "IE377", ""],
    ["V-004", "Pellworth Foods", "Bremen", "DE452", "V-003"],
    ["V-005", "Pellworth Foods", "Lyon", "FR569", "V-003"],
    ["V-006", "Café Müllerhof", "Graz", "AT630", ""],
]
ORDERS = [
    ["Order", "Supplier", "Town"],
    ["7001", "Norvex Mining Ltd", "Leeds"],
    ["7002", "Aldermoor Mills", "Bristol"],
    ["7003", "Pellworth Foods", "Lyon"],
    ["7004", "Cafe Mullerhof", "Graz"],
    ["7005", "Zyxt Quarry", "Oslo"],
]
ORDERED = ["V-001", "V-002", "V-005", "V-006", ""]
