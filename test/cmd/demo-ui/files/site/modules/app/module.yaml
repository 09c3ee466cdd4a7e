description: A make-believe shop.
config:
  type: object
  properties:
    release: {type: string}
    workers: {type: integer, default: 1}
    open_files: {type: integer, default: 0}
    legacy_checkout: {type: boolean, default: true}
tasks:
  restart: {description: Restarts the shop.}
