"""Spreadsheets as people save them. Datasets, rosters and gradebooks are all read through `sheet.open_sheet`."""
