description: Writes one config file.

config:
  type: object
  properties:
    path:
      type: string
      description: Where the file goes.
    greeting:
      type: string
      description: What it says.
    password:
      type: string
      description: Optional. Put the output of `suilctl secret encrypt` here.
