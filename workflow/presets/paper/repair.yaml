repair: null
