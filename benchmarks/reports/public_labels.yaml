# Model-labelled values for real reports from two public repositories, made from the text alone, before anything
# was run on it. Each is filed under the start of its text's SHA-256; no words of the reports are here.
# tumour: [organ, location, size in mm, count], or false. A field left out is not stated, or is left open.

# Read while the rules were last changed.
seen:
  h6b8235be: {tumour: false}
  hcbabdfcc: {tumour: [mediastinum, null, null, 1]}
  hae04f8a0: {}
  h33c53b68: {}
  h6a311ef1: {}
  h945230c5: {tumour: false}
  h3f9c1380: {tumour: false}
  hf9de7a52: {tumour: false, phase: non-contrast}
  h44a47d8b: {}
  h957228d5: {tumour: [breast, left, 103, null]}
  h176ee788: {tumour: [lung, left lower lobe, 53, null]}
  h32179234: {tumour: false}
  he08a7c95: {}
  hf9270be8: {}
  ha50d8171: {}
  he1d892ee: {tumour: false}
  h2a2b883b: {tumour: [mediastinum, null, 36, 1]}
  h5d641939: {phase: non-contrast}
  h0ec7c785: {tumour: [breast, right, 42, 1]}
  h86938aa6: {tumour: false}
  h6d5408f4: {}
  had2159c8: {}
  h53a9563f: {age: 69, sex: male}
  h1b8800c5: {tumour: [head and neck, null, 39, 1]}
  hec3d05c7: {age: 57, sex: male, tumour: false}
  h7870ed3e: {tumour: false}
  hfb4f4d7c: {tumour: false}
  hf314dad1: {tumour: false}
  h52d5474f: {age: 21, sex: male, phase: non-contrast}
  h16a57093: {tumour: false, phase: non-contrast}
  hb06615ca: {tumour: false, phase: non-contrast}
  hbdd0254c: {phase: non-contrast, slice_thickness_mm: 5}
  h9437df40: {scanner: Siemens}
  h79082492: {}

# First read after the rules were finished. Some errors found here were then mended, so new figures need a fresh set.
unseen:
  hd4f968a8: {tumour: false}
  h9e24e04a: {}
  h64b8bd6a: {tumour: [bone, null, 58, null]}
  h5dd23115: {tumour: false}
  heb2a4279: {phase: non-contrast}
  h54ad6adb: {}
  hfc4d2170: {tumour: [breast, left, 9, 1], phase: non-contrast}
  h29c76b11: {tumour: false}
  ha5be117d: {phase: non-contrast}
  ha6c3b0af: {tumour: false, phase: non-contrast}
  h97a72cd9: {phase: non-contrast}
  hf77769d8: {tumour: false}
  heb191b06: {tumour: [lung, null, null, null]}
  hc1d9d725: {}
  h7f88bbbd: {}
  h4e36c044: {}
  h2da78879: {}
  hc8507924: {}
  h572e37c2: {}
  h8ffdf029: {tumour: false}
  h3eb7610a: {}
  hb83503e9: {}
  h6c686f37: {}
  hc59256c8: {}
  hc52e7a21: {tumour: false, phase: non-contrast}
  h1f5a53ee: {}
  h8701aae3: {tumour: [lung, left upper lobe, 40, null]}
  hc3d27232: {phase: non-contrast}
  h9095a3ce: {tumour: false}
  hbb66b859: {tumour: false, phase: non-contrast}
  h73ced59e: {age: 46, sex: female}
  h122b3c61: {tumour: false, phase: non-contrast}
  h74580793: {tumour: [liver, right lobe, 21, 1]}
  hb525040f: {tumour: false, phase: multiphase}
  h94fdd848: {tumour: [breast, left, null, null]}
  hc0aa4916: {phase: multiphase}
  h206f8afb: {tumour: false}
  h2bd8cbe7: {age: 0, sex: female, phase: multiphase, tumour: [head and neck, null, 67, 1]}
  hb4419aae: {tumour: false}
  h184fad83: {phase: non-contrast}
