description: Mounts file systems, now and at every boot.
independent: true
config:
  type: object
  properties:
    filesystems:
      description: File systems by mount point, which is made if it is missing.
      type: object
      default: {}
      additionalProperties:
        type: object
        properties:
          source: {description: 'What to mount: a device, `UUID=...`, `host:/export` and so on.', type: string}
          type: {description: The file system's type., type: string}
          options:
            description: Mount options.
            type: array
            items: {type: string}
          state:
            description: '`absent` unmounts it and removes it from /etc/fstab.'
            type: string
            enum: [present, absent]
            default: present
          guard: {description: The module's `guard` for this entry alone., type: boolean}
    guard: {description: 'Yes confirms each change at once, and no leaves it [unguarded](runs.md#the-guard).', type: boolean}
