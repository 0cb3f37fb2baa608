# Model-labelled values for the real reports in ../shared/data/reports (RadGPT, Bassi et al. 2025), from their
# text alone. Each is filed under the start of its text's SHA-256; no words of the reports are here.
# tumour: [organ, location, size in mm, count], or false. A field left out is not stated.

# Read while the rules were written.
seen:
  h02ba4465: {tumour: false}
  h05864be7: {tumour: false}
  h05a2dec8: {}
  h06b634e1: {}
  h0a41e30f: {}
  h0a7e6a6b: {tumour: false}
  h0cc7fe09: {tumour: [adrenal, right, null, 1]}
  h1054c024: {tumour: false}
  h105dd787: {tumour: false}
  h117d3e25: {}
  h117d9d13: {tumour: false}
  h15caad28: {}
  h184262cd: {}
  h187434ad: {tumour: false}
  h1895794d: {tumour: [peritoneum, null, null, null]}
  h194082ed: {}
  h19a55345: {tumour: false}
  h19a60ee9: {}
  h19b7b070: {}
  h2194f014: {tumour: false}
  h21ba21bb: {tumour: [brain, right, null, 1]}
  h22aa1b1f: {}
  h24eca28e: {tumour: false}
  h26f85791: {}
  h27dba2d6: {tumour: false}
  h296c9b98: {}
  h29cc2ee9: {}
  h2e198c03: {}
  h2eef51f8: {tumour: false}
  h2f220344: {tumour: false}
  h32938b50: {}
  h32d2622d: {tumour: false}
  h33d91633: {tumour: false}
  h3572f54b: {}
  h37841522: {tumour: false, phase: non-contrast}
  h380910e3: {}
  h38c9e6a0: {tumour: false}
  h3c5e7b89: {}
  h3d1f0214: {}
  h3d9524f3: {tumour: false}
  h3e33ffde: {}
  h3f3ea7d4: {tumour: false}
  h3fb6ca16: {tumour: false}
  h43a58d92: {}
  h44d21c16: {tumour: false}
  h4545cc37: {}
  h45890874: {}
  h4b1f5a61: {tumour: [bone, null, null, null]}
  h4d7d6675: {tumour: false}
  h504954cc: {}
  h5256228c: {}
  h5353961a: {tumour: false}
  h545434b9: {}
  h547ef9b7: {}
  h5549d0ca: {}
  h55d03f00: {}
  h56981c48: {}
  h579fc3a0: {}
  h597a121e: {tumour: false}
  h5cb486fd: {tumour: false}
  h60fa7778: {}
  h62882733: {}
  h62b9f6d6: {tumour: false}
  h681a6c70: {tumour: [colon, sigmoid, null, 1]}
  h694f7a75: {}
  h6afe1269: {}
  h6e8285fe: {tumour: false}
  h6f0f8d0c: {}
  h75795872: {}
  h75deef73: {tumour: false}
  h796beca2: {}
  h79d833cf: {tumour: false}
  h7cd81979: {}
  h7e54a14f: {tumour: false}
  h988f5628: {tumour: [liver, right lobe, null, null], phase: multiphase}
  hb814c8c9: {tumour: false}

# First read, and labelled, after the rules were written. Errors on these were later read, and some mended.
unseen:
  h548e2f5f: {tumour: false}
  h671214b2: {tumour: false, phase: non-contrast}
  h81436b30: {}
  h829ba500: {tumour: false}
  h832df91c: {}
  h836b59f2: {tumour: false}
  h85f1e9e6: {}
  h870c24d2: {tumour: [kidney, left, null, 1]}
  h8e971b8e: {}
  h8fc00fd4: {}
  h924d456c: {}
  h92ef98bf: {}
  h985e004d: {}
  h99fb1be9: {tumour: [pancreas, body/tail, null, 1]}
  h9b253a65: {}
  h9cfe3646: {tumour: false}
  h9e0fd618: {}
  ha323c906: {}
  ha624a1a5: {}
  ha8eb099b: {}
  ha997a46b: {}
  haa68434b: {tumour: [bone, null, null, null]}
  hab0d0884: {}
  hacc6d7d6: {}
  hadd86a43: {tumour: false}
  hae38b183: {tumour: false}
  haf9012ba: {tumour: [pancreas, tail, 89, 1], phase: multiphase}
  hb0fa1ed7: {}
  hb55fcfe6: {}
  hb576525b: {tumour: [pancreas, head, 21, 1], phase: multiphase}
  hb744a7be: {}
  hb8b33e37: {}
  hb8d5ebd3: {}
  hb98faa11: {}
  hbd62672d: {}
  hbfdf69a7: {}
  hbff5321a: {}
  hc19f451e: {tumour: false}
  hc2c65789: {}
  hc752c337: {}
  hc7eddda0: {tumour: [null, null, null, 1]}
  hc833fd31: {tumour: false}
  hc85c2084: {}
  hc95d7e32: {tumour: false}
  hcc7c59d2: {}
  hd0465acd: {tumour: false}
  hd12e9fcb: {tumour: false}
  hd395e110: {}
  hd8c4ae85: {}
  hda4668f7: {}
  hdbc8a611: {}
  hdc3fd374: {}
  hdc5f9ab0: {}
  he0345b05: {}
  he09fa412: {tumour: [thyroid, isthmus, null, 1]}
  he3556f9c: {tumour: false}
  he3f17fad: {tumour: [liver, null, null, null]}
  he49946ad: {}
  he8b847a0: {}
  he9461ccd: {}
  headb960f: {}
  hece2eea9: {}
  heef44613: {tumour: [adrenal, right, null, 1]}
  hf00546f9: {}
  hf1f98b2e: {}
  hf2e2242c: {tumour: [retroperitoneum, left, null, 1]}
  hf3ea6385: {}
  hf4627505: {tumour: false}
  hf4d7abd2: {}
  hf5371648: {tumour: false}
  hf6bf2fae: {}
  hf729ea43: {}
  hf878e57e: {tumour: [thyroid, left lobe, null, 1]}
  hf8c18baf: {tumour: [breast, left, null, 1]}
  hfa474d28: {tumour: false}
  hfc1ad3d7: {}
  hfc40a4ca: {}
  hfd8dd055: {}
  hfe6cab4c: {}
  hfee986d8: {}
