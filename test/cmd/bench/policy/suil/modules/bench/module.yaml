description: The benchmark's workload.
config:
  type: object
  properties:
    files: {type: integer, description: How many files to manage.}
