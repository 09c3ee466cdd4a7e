modules: [bench]
bench: {files: 65}
