"""A listening test: can people tell voices apart across channels, and can the verifiers?"""
