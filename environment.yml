# The test environment: Python with a current R beside it. `make test` builds it.
name: calibridge
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - r-base=4.5
  - rpy2>=3.6
  - r-binom
  - r-dplyr
  - r-ggplot2
  - r-jsonlite
  - r-locfit
  - r-proc
  - r-purrr
  - r-reticulate
  - r-survival
  - r-testthat
  - r-tibble
  - r-yardstick
