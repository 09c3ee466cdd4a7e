description: Configures a make-believe service in the node's scratch folder.
config:
  type: object
  properties:
    port: {type: integer, default: 8080}
    workers: {type: integer, default: 1}
    database: {type: string}
