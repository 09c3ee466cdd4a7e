description: Configures a make-believe service in the node's scratch folder.
config:
  type: object
  properties:
    version: {type: integer}
    peers: {type: array, items: {type: string}}
