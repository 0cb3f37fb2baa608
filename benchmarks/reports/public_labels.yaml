# Model-labelled values for real reports from three public repositories, made from the text alone, before anything
# was run on it. Each is filed under the start of its text's SHA-256; no words of the reports are here.
# tumour: [organ, location, size in mm, count], or false. A field left out is not stated, or is left open.

# Read while the rules were changed. The first 22 are chest CT reports.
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
  # Radiographs, here and below: false where a growth is denied, or the study or the lungs are called normal
  # or free of acute disease, and nothing is left open.
  hf520c504: {}
  hf05e14bc: {tumour: [lung, left, null, null]}
  h2331a070: {}
  h8885003e: {tumour: false}
  hb2556424: {sex: female, tumour: [lung, right, 30, 1]}
  h8635c11b: {tumour: false}
  h22944735: {}
  h5e9ca53f: {tumour: [lung, left lower lobe, 70, null]}
  h8e402496: {}
  h871934aa: {tumour: false}
  hc8d85d94: {tumour: false}
  h4416b041: {tumour: [lung, right, 38, 2]}
  h98f8db68: {sex: male, tumour: [lung, right middle lobe, 68, 1]}
  ha5d5efd1: {tumour: false}
  h101e811b: {tumour: false}
  h63c3c1c4: {tumour: [lung, null, null, null]}
  h524517e8: {tumour: [pleura, left, 48, 1]}
  haac80357: {tumour: [lung, left, 32, 1]}
  h8e1aa3a5: {tumour: false}
  h5a6dd415: {}
  hdf998542: {tumour: false}
  hba265fe1: {}
  h853c02a4: {tumour: false}
  h9a2cf1ba: {}
  hfc04ee0d: {tumour: false}
  h717dbec3: {tumour: false}
  hcc1af5d9: {sex: male, tumour: [lung, right upper lobe, 60, 1]}
  h2c138d58: {tumour: false}
  h6fec6e99: {tumour: false}
  h70e58d95: {tumour: false}
  h46865311: {tumour: [lung, right, 20, 4]}
  hc5f67409: {sex: female}
  ha782d3be: {}
  hd4ba1939: {sex: male, tumour: false}
  h72c0eea6: {sex: male, tumour: [lung, left, null, 1]}
  h4400817d: {sex: male, tumour: [lung, right, null, 1]}
  hf8f6a20c: {tumour: false}
  h0bc8fa93: {}
  hed0c3780: {}
  he8778ea9: {tumour: [lung, left lower lobe, null, 1]}
  hb220c556: {sex: female}
  h37d450bb: {tumour: false}
  h5007e76b: {sex: female}
  h2b4e9a00: {tumour: false}
  h0cea5430: {tumour: false}
  hbb3b5f0e: {sex: female, tumour: false}
  hf4443605: {sex: male, tumour: false}
  hb4f7bc48: {sex: male, tumour: false}
  h0650b143: {sex: female, tumour: false}
  he1e91331: {tumour: false}
  hfa9c5bc7: {}
  h0bdea325: {tumour: false}
  hfc69a9fe: {tumour: false}
  h4559ac2d: {}
  hcbcdf4bb: {sex: female, tumour: false}
  h43b590b8: {tumour: false}
  h8025e154: {tumour: false}
  ha4f253e6: {}
  h6598ef91: {sex: female, tumour: false}
  h0c43814d: {sex: female, tumour: false}
  hd6806d5a: {tumour: false}
  hd47bddc7: {tumour: false}
  hfa280754: {tumour: false}
  hf1fb1960: {tumour: false}
  h390d7e5c: {}
  h4ecb73e6: {sex: female}
  h03db14d3: {tumour: false}
  h5362b115: {tumour: false}
  hdd17b248: {sex: male, tumour: false}
  h2e02fba3: {sex: male, tumour: false}
  h0ad613ce: {sex: female}
  h284b6c77: {tumour: false}
  h8ff0c350: {tumour: false}
  h2e1420ed: {tumour: false}
  h8d59d005: {}
  hfb1919f2: {tumour: [lung, right, 21, 3]}
  h5dc245b4: {tumour: false}
  h8176f89d: {sex: male}
  haa5d8bcb: {tumour: false}
  hd74a9dc9: {}
  h31e1a7db: {tumour: [lung, null, null, null]}
  h82555302: {tumour: false}
  h5bdc7cea: {tumour: false}
  hd8f572d2: {}
  hb74f10f4: {tumour: [lung, right upper lobe, 30, 1]}
  hfc239c60: {tumour: false}
  hcd4a170b: {tumour: false}
  h19e4f8af: {}
  h80820f33: {tumour: false}
  hce87f7bf: {sex: male}
  h2f3246b7: {sex: male, tumour: [lung, left lower lobe, 12, null]}
  h1f4984a4: {tumour: false}
  h918afdde: {sex: female}
  hb39eff0a: {tumour: [lung, right, 16, 2]}
  h295837ba: {tumour: false}
  h7aed454d: {}
  hae876608: {}
  h68f55248: {tumour: false}
  hdb31991f: {tumour: false}
  hd3f12e1b: {tumour: false}
  h807e7c63: {sex: female, tumour: false}
  hd6b6b6b3: {tumour: [bone, null, null, 1]}
  hf8fa9a5b: {sex: female, tumour: false}
  h9f3d11a6: {sex: female}
  h6e23fb2a: {tumour: false}
  hf092749e: {}
  h21bf4b25: {tumour: false}
  hefcda72a: {tumour: false}
  hbbc6d1cb: {tumour: false}
  h6d224eaf: {tumour: false}
  hc9a342dc: {}
  h8a861379: {tumour: false}
  he1fc0dda: {sex: male, tumour: false}
  h26842c81: {sex: female}
  h77fd6f28: {tumour: [lung, right upper lobe, 30, 1]}
  h0f22fad0: {}
  he9ee2b3e: {tumour: false}
  he389457a: {tumour: false}
  hbefedaad: {tumour: false}
  hb1230fb9: {}
  h4fe87f28: {tumour: [lung, null, null, 1]}
  hdb477d69: {tumour: false}
  h2a51e690: {}
  he159bd37: {tumour: false}
  h8699bfda: {tumour: false}
  hee6fe211: {sex: male}
  hd51cc0a9: {sex: female, tumour: false}
  h3592c11d: {tumour: false}
  h02b5dc52: {sex: female}
  hceb1f923: {tumour: false}
  h14a14005: {tumour: false}
  hf744d8d8: {tumour: false}
  h848c3740: {}
  h9e6fa917: {sex: female}
  hd1add2cd: {tumour: false}
  h3ddb3a79: {tumour: false}
  hc044abb0: {tumour: false}
  he99ef1bc: {}
  hc0dfd772: {tumour: false}
  hef8e6d3c: {tumour: false}
  hdbf2fe27: {tumour: false}
  h89d1be29: {tumour: false}
  h4bcc6875: {}
  h49a2b7ce: {tumour: false}
  h1715b0ae: {sex: female, tumour: false}
  h74892a0f: {sex: female}
  h407a25d1: {sex: male, tumour: false}
  h4d0b77cd: {tumour: false}
  h648cc976: {tumour: false}
  h824eee21: {tumour: false}
  hac3d1fa1: {tumour: false}
  hd2d53d6c: {tumour: false}
  hae32b2c2: {sex: female}
  hb6cfdbc1: {tumour: false}
  h1a4ec95b: {}
  hdd7835e8: {tumour: false}
  h8022f4dc: {sex: female, tumour: false}
  hebc8687b: {sex: male, tumour: false}
  hcc6cb828: {tumour: false}
  h4390db9a: {tumour: false}
  h6f0fd293: {tumour: false}
  hcc47857d: {sex: female, tumour: false}
  h0c15a02e: {tumour: false}
  h7230842d: {tumour: false}
  h541edc2d: {}
  h4e95cd42: {tumour: false}
  haef312c0: {tumour: false}
  h3877884d: {tumour: false}
  h163033a2: {tumour: false}
  h75ecee93: {}

# Labelled after the rules were last changed. A change made for an error here calls for a fresh set.
unseen:
  h5d4770aa: {tumour: [lung, left, 61, null]}
  h66b77582: {tumour: false}
  h4fda3ad2: {}
  h47b3b92f: {}
  hcbd37de6: {tumour: false}
  h11affad1: {tumour: [breast, right, null, 1]}
  h30dd878b: {sex: female, tumour: false}
  h363a30e1: {tumour: [lung, right middle lobe, 46, 1]}
  h1af57a8f: {sex: female, tumour: [lung, right upper lobe, null, 1]}
  hba19e760: {}
  hbe162777: {sex: male, tumour: [lung, left lower lobe, 19, 1]}
  h6b49ef49: {}
  hcd8e836a: {}
  h8e02d455: {}
  h560808a6: {}
  hd568f6ad: {tumour: false}
  h801edc00: {}
  haafd981b: {sex: female, tumour: false}
  h9015e2e8: {sex: male, tumour: false}
  h9248e717: {tumour: false}
  h1b6d6186: {tumour: false}
  h64503569: {sex: male, tumour: false}
  haffd7532: {sex: male, tumour: false}
  hdcee4a99: {}
  he9cf3ef0: {}
  ha2c9efc2: {sex: male, tumour: false}
  h39491ad1: {tumour: false}
  hbe3f3f44: {}
  h8e3ad1e9: {sex: female, tumour: false}
  h940dda03: {tumour: false}
  h6bb88d6c: {tumour: false}
  hd110218a: {sex: female, tumour: false}
  h691edf97: {tumour: false}
  h9d39f049: {sex: female, tumour: false}
  hf7b1dc4b: {sex: male, tumour: false}
  hc6bccbb1: {tumour: false}
  h62b8db5b: {tumour: false}
  h2a41e3a3: {tumour: false}
  hab050a1f: {tumour: false}
  hd622fb18: {tumour: false}
  h650fac5e: {}
  hdd040723: {tumour: false}
  hd3782d6f: {tumour: false}
  h58ffa935: {tumour: false}
  h3d589ec4: {}
  h948f8f0e: {}
  hec60b16d: {sex: female, tumour: false}
  hbbc5bc0d: {}
  hcd4fe813: {}
  hb7570eb7: {}
  hf35b91a4: {tumour: false}
  ha45ca211: {sex: female, tumour: false}
  hefee22b1: {tumour: false}
  hec1de751: {sex: male, tumour: false}
  h522ad5a6: {tumour: false}
  h3659601f: {tumour: false}
  hebdaefe7: {}
  h5664c140: {sex: male, tumour: false}
  hcd1d8b98: {tumour: false}
  h58b69d7b: {tumour: false}
  hd8e7129a: {tumour: false}
  hfbbd9fa8: {sex: male, tumour: false}
  hac481c69: {tumour: false}
  h151cc0c9: {sex: male}
  hce381bf0: {tumour: false}
  h29c846c2: {sex: male, tumour: false}
  h7f3f23b9: {tumour: false}
  hcf7936f2: {sex: male, tumour: false}
  hcd534bae: {sex: female, tumour: false}
  h77fd4cd5: {sex: male}
  h144cca34: {sex: male, tumour: false}
  hadd2a042: {tumour: false}
  h610dfefc: {sex: female, tumour: false}
  h85d1bfb3: {sex: female, tumour: false}
  h4ce7e479: {tumour: false}
  h67f6d47f: {tumour: false}
  h05a6117b: {tumour: false}
  hd51263ed: {}
  hf2ecdbd1: {}
  hb5bb27b5: {tumour: false}
  h8c13c8c3: {sex: male, tumour: false}
  hf110dcd7: {tumour: false}
  hd06b1d79: {tumour: false}
  h1aa7a03b: {}
  h3a8629bf: {tumour: false}
  h2f5ba604: {tumour: false}
  hdcb00c76: {sex: male, tumour: false}
  hb48e6db6: {sex: male, tumour: false}
  hb27b9550: {tumour: false}
  h65d5e610: {tumour: false}
  h99194afe: {tumour: false}
  h5d5e7f02: {tumour: false}
  h646f6cc2: {sex: male, tumour: false}
  hd88f5723: {}
  hffdb391a: {tumour: false}
  h72ec4dad: {tumour: false}
  h48b6d626: {tumour: false}
  he53bbdf1: {sex: female, tumour: false}
  h51d22cdc: {sex: male, tumour: false}
  h75231fc2: {tumour: false}
