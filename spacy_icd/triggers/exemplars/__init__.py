"""Teaching without training: span vectors are kept, and each type gets a small detector.

`lessons` turns a record into rows of evidence, `svm` and `detector` fit one type on them,
`calibration` sets the thresholds, and `store` keeps the detectors true to the lessons.
"""
