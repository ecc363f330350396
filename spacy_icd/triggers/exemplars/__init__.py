"""Teaching without training: span vectors are kept, and each type gets a small detector.

`lessons` turns a record into rows of evidence, and `screening` picks the rows that matter to a
type. `svm` and `detector` fit one type on them, `calibration` sets its thresholds, and
`expansions` scores. `store` holds it all, and has `fitting` keep the detectors true to the lessons.
"""
