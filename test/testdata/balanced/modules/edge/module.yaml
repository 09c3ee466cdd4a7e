description: Spreads requests over the origins.
config:
  type: object
  properties:
    origins: {type: array, items: {type: string}}
