"""The service with made-up data. Each module here with a `populate(db)` adds its feature's."""
