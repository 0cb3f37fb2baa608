"""The words for findings and for what is said about them. `lexicon.Lexicon` explains the notation."""

_SEEN = (
    "seen|identified|visualized|visualised|visible|demonstrated|detected|present|evident|apparent|noted"
    "|appreciated|found|observed|shown|confirmed|discernible|detectable|appreciable|depicted|delineated"
)
_CANCER = "carcinoma+s|cancer+s|adenocarcinoma+s"

NOUNS = {
    "tumour": f"{_CANCER}, tumor+s, tumour+s, neoplasm+s, neoplasia, malignancy, malignancies, lymphoma, melanoma, "
    "neoplastic|malignant process|disease|growth, sarcoma, liposarcoma, leiomyosarcoma, angiosarcoma, "
    "osteosarcoma, chondrosarcoma, rhabdomyosarcoma, cystadenocarcinoma, cystadenoma, carcinoid, gist, net, "
    "neuroblastoma, paraganglioma, schwannoma, neurofibroma, thymoma, teratoma, seminoma, mesothelioma, myeloma, "
    "plasmacytoma, chordoma, desmoid, scc, tcc, recurrence, recurrent|residual disease, "
    "recurrent|residual or metastatic disease, pituitary? macroadenoma",
    "tumour=liver": f"hcc+s, hepatocellular {_CANCER}, hepatoma, hepatoblastoma, intrahepatic cholangiocarcinoma",
    "tumour=bile duct": "cholangiocarcinoma, klatskin",
    "tumour=pancreas": "pdac, pnet+s, pannet, insulinoma, ipmn+s, intraductal papillary mucinous neoplasm+s",
    "tumour=kidney": f"rcc+s, ccrcc, renal cell {_CANCER}, oncocytoma, nephroblastoma, wilms tumor|tumour?",
    "tumour=lung": f"nsclc, sclc, bronchogenic {_CANCER}",
    "tumour=brain": "glioma, glioblastoma, gbm, astrocytoma, oligodendroglioma, meningioma+s, medulloblastoma, "
    "ependymoma",
    "tumour=adrenal": f"pheochromocytoma, phaeochromocytoma, adrenocortical {_CANCER}",
    "metastasis": "metastasis, metastases, mets, secondaries, carcinomatosis, "
    "metastatic|secondary disease|deposit+s|spread|involvement|implant+s",
    "mass": "mass+es, space occupying lesion+s|process, soft_tissue|solid|abnormal|a growth",
    "lesion": "lesion+s, focal hepatic|liver|pancreatic|renal|splenic|parenchymal? abnormality|abnormalities",
    "nodule": "nodule+s, micronodule+s, nodular shadow+s|density|densities|opacity|opacities, polyp+s, lump, "
    "hypodensity, hypodensities, observation+s",
    "sign": "focus, foci, hyperdensity, opacity, opacities, shadow+s, thickening, area+s, structure, region of, "
    "filling defect, soft tissue density, fullness, stricture",
    "benign": "cyst+s, pseudocyst+s, hemangioma+s|haemangioma+s|hemangiomata|haemangiomata, adenoma+s, lipoma+s, "
    "angiomyolipoma+s, aml, myelolipoma+s, hamartoma+s, fibroid+s, leiomyoma+s, myoma+s, fibroadenoma+s, fnh, "
    "focal nodular hyperplasia, osteoma+s, enchondroma+s, bone island+s, granuloma+s, abscess+es, "
    "cystic disease, polycystic, endometrioma+s, dermoid+s",
    "other": "stone+s, calculus, calculi, gallstone+s, calcification+s, collection+s, hematoma+s|haematoma+s, "
    "seroma, effusion+s, hernia+s, aneurysm+s, pseudoaneurysm, splenule+s, accessory spleen, diverticulum, "
    "infarct+s, infarction, scar+s, scarring, fibrosis, atelectasis, consolidation, pneumonia, infection, "
    "inflammation, pancreatitis, diverticulitis, cholecystitis, colitis, tuberculosis, hyperplasia, "
    "steatosis, focal fat, fatty sparing|infiltration, fat deposition, artifact+s|artefact+s, thrombus, "
    "tumor|tumour thrombus, hemorrhage|haemorrhage, contusion, laceration, foreign body, bulla+e, plaque+s, "
    "pseudotumor|pseudotumour|pseudolesion|pseudomass, ablation zone|cavity|defect, resection cavity, "
    "demyelination, multiple sclerosis, perfusion anomaly|abnormality|change+s, splenomegaly, hepatomegaly, "
    "postoperative|post_operative|postsurgical|post_surgical|post_treatment|inflammatory|degenerative change+s, "
    "goiter|goitre, hill sachs lesion, bankart lesion, slap lesion, osteochondral lesion",
    "node": "lymph? node+s, lymphadenopathy, adenopathy, nodal mass+es|conglomerate|metastasis|metastases|disease",
    "structure": "bile|biliary|pancreatic|hepatic|cystic? duct+s|ductal, cbd, mpd, aorta, appendix, ureter, stent, "
    "catheter, drain, midline shift, margin_of, edema|oedema, dilated|dilatation|dilation|distended, "
    "renal|splenic|hepatic|portal|pulmonary|gastric|mesenteric? vein+s|artery|arteries, sma, smv, ivc, "
    "endometrium, solid|cystic|enhancing|necrotic component+s|portion, mural nodule+s",
}

QUALITIES = {
    "quality=malignant": "malignant, neoplastic, suspicious, concerning, worrisome, cancerous, "
    "lr|li_rads|lirads|pi_rads|pirads|bi_rads|birads category? 4|5|6|m, bosniak category|class|type? iv|4, "
    "ti_rads|tirads|o_rads|orads category? 5, lung_rads category? 4, washout, wash out",
    "quality=metastatic": "metastatic",
    "quality=solid": "solid, enhancing, hypoenhancing, hyperenhancing, hypervascular, hypovascular, spiculated, "
    "infiltrative, infiltrating, necrotic, fdg avid, hypermetabolic",
    "quality=cystic": "cystic, cyst like, cystlike, fluid attenuation|filled, water attenuation|density",
    "quality=calcified": "calcified, sclerotic, nonviable, non viable",
    "quality=complex": "complex, septated, multiloculated, multilocular, thick walled",
    "quality=harmless": "without|no internal|significant|definite|appreciable? enhancement, fluid density, "
    "inflammatory, infectious, "
    "reactive, postoperative, post operative, ischemic|ischaemic, demyelinating, white matter, degenerative, "
    "fat density, lacunar",
    "quality=benign": "benign, non enhancing|enhanced, nonenhancing, non suspicious, "
    "bosniak category|class|type? i|ii|1|2, lr|li_rads|pi_rads|bi_rads category? 1|2, "
    "non neoplastic, non aggressive, nonaggressive",
    "quality=tiny": "too small to be? accurately|fully|further? characterize+d|characterise+d, tstc",
    "quality=indeterminate": "indeterminate, nonspecific, non specific, equivocal, uncertain, "
    "incompletely characterized|characterised, lr|li_rads|pi_rads|bi_rads category? 3, "
    "bosniak category|class|type? iif|iii|3",
}

CUES = {
    "denies": "no, none of, not, without, w o, neither, nor, never, negative for, free|clear|devoid of, "
    "absence|lack of, "
    "does|do|did not show|demonstrate|reveal|contain|identify|suggest|represent, rather than, "
    "fails|failed to show|demonstrate|reveal, complete? resolution|disappearance of, "
    "complete regression of, no longer any, ruled out for, "
    "argues|argue against, nothing",
    "denies=reading": "unlikely to be|represent|reflect, low suspicion|probability|likelihood|concern for|of",
    "denied": f"not|no_longer|cannot_be|not_be clearly|definitely|convincingly|currently|again? {_SEEN}, absent, "
    "none, nil, negative, has|have|is|are completely|now|since? resolved|disappeared|gone|vanished, "
    "no longer measurable, completely resolved, "
    "is|are|was|were|been|be ruled_out|excluded, unlikely, less likely",
    "removed": "is|was|were|been completely|surgically|previously? resected|removed|excised|ablated, "
    "treated|diagnosed|resected|removed|excised in, now|since resected|removed|excised, in remission, survivor",
    "doubts": "possible, possibly, possibility of, questionable, questionably, question of, query, potential, "
    "may|might|could also? be|represent|reflect|indicate?, perhaps, differential+s, equivocal|indeterminate for, "
    "cannot|can_not|can_t|not|unable_to|difficult_to|could_not entirely|completely|definitely? "
    "exclude|excluding|rule_out, to exclude|rule_out, rule out, r o, exclusion of, "
    "whether|if there_is|there_are?",
    "doubted": "cannot|can_not|can_t|not be? entirely|completely|definitely|definitively|totally|confidently? "
    "excluded|ruled_out, is|are|remains possible|questioned|a_possibility|a_consideration, "
    "to|should|must be excluded|ruled_out, cannot be confirmed or|nor excluded",
    "versus": "versus, vs",
    "means": "consistent|compatible|in_keeping with, c w, suggestive|indicative|typical|characteristic|diagnostic "
    "of|for, suggest+s+ing, indicate+s|indicating, represent+s+ing, reflect+s+ing, likely, probable, probably, "
    "presumed, presumably, favor+s+ed+ing|favour+s+ed+ing, consider+ed+ing, consideration, suspect+ed, "
    "suspicious|concerning|worrisome|concern|suspicion for|of, proven, confirmed, corresponds|corresponding to, "
    "such as, namely, to be a|an, proves|proved|turns_out to be, "
    "characterized|characterised|diagnosed|interpreted|regarded as, that|those of, is a|an, appearance+s|features of",
    "past": "history|hx of, h o, status post, s p, treated for, treatment for|of, risk of|for, screening for, "
    "resection|removal|excision|ablation|embolization|embolisation of|for, resected, ablated, surgery for, "
    "whipple for, remote",
    "asks": "evaluate|evaluation|evaluating|eval|assess|assessment|look|looking|search|workup|work_up|referred for, "
    "clinical|clinically concern|suspicion|suspected|question for|of?, to evaluate|assess|detect, "
    "detection of, sensitivity|insensitive for, surveillance for|of, screening",
    "family": "family history|hx, mother, father, sister+s, brother+s, sibling+s, aunt, uncle, grandmother, "
    "grandfather, cousin, relative_with, relatives, parent+s, husband, wife, her|his son|daughter, fhx",
    "partial": "other, additional, further, new, second, synchronous, else, remaining, distant, satellite",
    "stop": "but, however, although, though, except, apart|aside from, other than, besides, whereas, while, "
    "there is|are|was|were|remains, "
    "due|owing|secondary to, because, caused by, presents|presenting with, now, again, yet",
    "shows": "show+s, demonstrate+s, reveal+s, contain+s, harbors|harbours",
    "beside": "abut+s+ting, encase+s|encasing|encasement, invade+s|invading|invasion, adjacent|close|next to, near, "
    "compress+es+ing, displace+s|displacing, obstruct+s+ing, contact+s+ing, inseparable|separate|distinct from, "
    "extend+s+ing|extension into|to|toward+s, anterior|posterior|medial|lateral|superior|inferior to, "
    "causing, sparing, indenting, narrowing, occluding, surrounding, behind",
    "normal": "unremarkable, normal, no acute|significant? abnormality|abnormalities, "
    "no abnormal findings, nothing suspicious",
    # Phrases that only look like one of the above.
    "inert": "normal structure|anatomy, "
    "mass effect, mass like, masslike, tumor|tumour marker+s|board|bed|like|free, body mass index, "
    "muscle mass, bone mass index|density, "
    "lateral mass+es, mass|tumor|tumour|cancer|lesion "
    "assessment|evaluation|survey|protocol|screening|center|centre|clinic|risk, nodule like, "
    "no|without significant|appreciable|substantial? interval? change+s|increase|decrease|growth|progression, "
    "not significantly|substantially|appreciably? changed|increased|decreased|grown, not only, no doubt, "
    "without intravenous|iv|oral? contrast, w o iv? contrast, no iv|intravenous? contrast, "
    "without|no significant|definite|appreciable? washout, "
    f"not well {_SEEN}, not previously {_SEEN}, not {_SEEN} previously|before, "
    f"not {_SEEN} on|in the? prior|previous|earlier|last|comparison, "
    "no more|larger|greater than, not amenable|resectable, family physician|doctor, possibly related",
}
