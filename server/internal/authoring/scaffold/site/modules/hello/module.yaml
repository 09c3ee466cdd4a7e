description: Keeps a greeting in a file.
config:
  type: object
  required: [directory, greeting]
  properties:
    directory:
      type: string
      description: The folder that holds hello.txt.
    greeting:
      type: string
      description: The first word of the file.
