# Added to environment.yml by `make test-peers`: R packages by other authors, to compare with.
name: calibridge-peers
channels:
  - conda-forge
  - nodefaults
dependencies:
  - r-mice
  - r-riskregression
  - r-rms
  - r-sandwich
  - r-survey
  - r-yardstick
