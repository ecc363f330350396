"""Teaching without training: each type gets a kernel support vector machine on span vectors.

`labelling` turns an example into `rows`, and `screening` finds a type's hard negatives. `svm` and
`detector` fit one type, `calibration` sets its thresholds, and `expansions` scores. `detectors`
holds all types, and `fitting` keeps them true to the store. `publishing` makes them fit to ship.
"""
