# The databases that `make test-databases` runs exported queries on, and their drivers.
name: calibridge-databases
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - postgresql
  - psycopg
  - mysql-server
  - pymysql
  - pyspark
  - openjdk=21
