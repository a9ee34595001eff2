"""What each paper claims, and how each claim is put to the test: one module a paper."""
