name: declares nothing itself
exactly: true
