"""Iceberg tables.

Planning (`table`, `planning`) goes from metadata to `facts` and needs pyiceberg. Reading a file
(`reader`) does not, which saves each worker a second of imports.
"""
