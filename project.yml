title: "Incremental event detection"
description: >
  Train an event detector round by round, each round adding event types, and package it.
  To change a variable, name the folder: `spacy project run incremental . --vars.lang zh`.

vars:
  lang: "en"
  # A folder with round-1.train.jsonl, round-2.train.jsonl and so on; .dev and .test are optional.
  data: "assets/sample/${vars.lang}"
  output: "training"
  # A Hugging Face name or folder. Empty takes the language's default.
  encoder: ""
  # Factory names, comma-separated. Empty takes those of the config: by default, all three.
  components: ""
  # A pipeline to train on from, such as one that was taught. Empty starts a new one.
  base: ""
  config: "configs/default.cfg"
  # Overrides of the config, such as "training.max_epochs=5 system.seed=1".
  settings: ""
  classifier_config: "configs/classifier.cfg"
  # Unlabelled text to find new types in, and the pipeline that knows the old ones.
  texts: "assets/sample/${vars.lang}/unlabelled.txt"
  pipeline: "${vars.output}/model-final"
  # Texts to make a table of, as .csv, .xlsx or .parquet, with a row per "mention" or "incident".
  articles: "assets/sample/${vars.lang}/news.csv"
  table: "${vars.output}/events.csv"
  per: "mention"
  workspace: "${vars.output}/review"
  port: 9090
  # To measure a faster pipeline on: its folder of rounds, or a file of records with every type.
  labelled: "${vars.data}"
  max_drop: 1.0
  # The GPU to train on, or -1 for the CPU.
  gpu_id: -1
  name: "events"
  version: "0.1.0"
  packages: "packages"
  # "overwrite" also replaces outputs that someone else wrote or changed.
  existing: "keep"

assets:
  - dest: "assets/fewfc/train_base.json"
    url: "https://raw.githubusercontent.com/TimeBurningFish/FewFC/ec6cac90238c04b45d4512a695ee6375fc72af2f/rearranged/train_base.json"
    checksum: "02c3dc2799a6753552eab9890329aeb3"
    description: "FewFC, Chinese finance (Zhou et al., AAAI 2021; CC BY-SA 4.0)"
    extra: true
  - dest: "assets/fewfc/test_base.json"
    url: "https://raw.githubusercontent.com/TimeBurningFish/FewFC/ec6cac90238c04b45d4512a695ee6375fc72af2f/rearranged/test_base.json"
    checksum: "833ce1da0134e21e11b7057e867ea306"
    description: "FewFC, Chinese finance (Zhou et al., AAAI 2021; CC BY-SA 4.0)"
    extra: true
  - dest: "assets/fewfc/train_trans.json"
    url: "https://raw.githubusercontent.com/TimeBurningFish/FewFC/ec6cac90238c04b45d4512a695ee6375fc72af2f/rearranged/train_trans.json"
    checksum: "34456ae52c49d4a58a8845428e92891a"
    description: "FewFC, Chinese finance (Zhou et al., AAAI 2021; CC BY-SA 4.0)"
    extra: true
  - dest: "assets/fewfc/test_trans.json"
    url: "https://raw.githubusercontent.com/TimeBurningFish/FewFC/ec6cac90238c04b45d4512a695ee6375fc72af2f/rearranged/test_trans.json"
    checksum: "277208325acccebc9f88ad84ae73def2"
    description: "FewFC, Chinese finance (Zhou et al., AAAI 2021; CC BY-SA 4.0)"
    extra: true
  - dest: "assets/phee/train.json"
    url: "https://raw.githubusercontent.com/ZhaoyueSun/PHEE/41489b08675d0b63a1eb7cd4f2d1946952833eb1/data/json/train.json"
    checksum: "56e3f4b31853a40eb4b8d5b06f579ae0"
    description: "PHEE, English drug safety (Sun et al., EMNLP 2022; MIT)"
    extra: true
  - dest: "assets/phee/dev.json"
    url: "https://raw.githubusercontent.com/ZhaoyueSun/PHEE/41489b08675d0b63a1eb7cd4f2d1946952833eb1/data/json/dev.json"
    checksum: "57670fa0e90d34e493ef70b6e004fa32"
    description: "PHEE, English drug safety (Sun et al., EMNLP 2022; MIT)"
    extra: true
  - dest: "assets/phee/test.json"
    url: "https://raw.githubusercontent.com/ZhaoyueSun/PHEE/41489b08675d0b63a1eb7cd4f2d1946952833eb1/data/json/test.json"
    checksum: "7053b079a507e5288dc21e190b5acc3c"
    description: "PHEE, English drug safety (Sun et al., EMNLP 2022; MIT)"
    extra: true

workflows:
  incremental:
    - rounds

commands:
  # It decides for itself which rounds to skip, from their data and settings.
  - name: "rounds"
    help: "Check the data, train each round on the one before, and write a report"
    no_skip: true
    script:
      - >-
        python -m spacy icd rounds "${vars.config}" "${vars.data}" --output "${vars.output}"
        --lang "${vars.lang}" --encoder "${vars.encoder}" --components "${vars.components}"
        --base "${vars.base}" --gpu-id "${vars.gpu_id}" --${vars.existing} ${vars.settings}

  - name: "table"
    help: "Write the events of some articles as a table, and show its first rows"
    no_skip: true
    script:
      - >-
        python -m spacy icd predict "${vars.pipeline}" "${vars.articles}" --output "${vars.table}"
        --per "${vars.per}" --show 20 --gpu-id "${vars.gpu_id}" --${vars.existing}

  - name: "classifier"
    help: "Train the classifier alone, from train.jsonl and dev.jsonl in the data folder"
    no_skip: true
    script:
      - >-
        python -m spacy icd classifier "${vars.classifier_config}" "${vars.data}"
        --output "${vars.output}/classifier" --lang "${vars.lang}" --encoder "${vars.encoder}"
        --gpu-id "${vars.gpu_id}" --${vars.existing} ${vars.settings}

  - name: "discover"
    help: "Propose new types in unlabelled text"
    no_skip: true
    script:
      - &train_if_missing >-
        python -m spacy icd rounds "${vars.config}" "${vars.data}" --output "${vars.output}"
        --lang "${vars.lang}" --encoder "${vars.encoder}" --unless "${vars.pipeline}"
        --${vars.existing}
      - >-
        python -m spacy icd discover "${vars.pipeline}" "${vars.texts}"
        --output "${vars.output}/discovery"
        --${vars.existing}

  - name: "review"
    help: "Review the pipeline's suggestions on the unlabelled text, in a page"
    no_skip: true
    script:
      - *train_if_missing
      - >-
        python -m spacy icd review "${vars.workspace}" --pipeline "${vars.pipeline}"
        --add "${vars.texts}" --port "${vars.port}"

  - name: "optimize"
    help: "Make a faster pipeline; package it with --vars.pipeline OUTPUT/model-optimized"
    no_skip: true
    script:
      - *train_if_missing
      - >-
        python -m spacy icd optimize "${vars.pipeline}" "${vars.labelled}"
        --output "${vars.output}/model-optimized" --max-drop "${vars.max_drop}"
        --${vars.existing}

  - name: "package"
    help: "Build the pipeline's wheel and, in the plugin's own checkout, the plugin's"
    no_skip: true
    script:
      - >-
        python -m spacy icd package "${vars.pipeline}" --output "${vars.packages}"
        --name "${vars.name}" --version "${vars.version}" --plugin .
        --${vars.existing}
