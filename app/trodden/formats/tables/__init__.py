"""Tables of fixes or stops, as loggers and spreadsheets write them."""
