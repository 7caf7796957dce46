# English to German, sized for two CPU cores. make_data.py writes the files that are named here.
seeds: [1, 2, 3]
flags: >-
  --pretrained-encoder distilbert/distilbert-base-multilingual-cased --freeze-embeddings
  --encoder-attention-dropout 0 --max-antecedents 30 --spans-per-word 0.25 --batch-size 1
evaluate: --singletons drop
tests:
  German (119): de-test119.conll
  German (17): de-test17.conll
  English: en-test.conll
  Spanish: es-test.conllu
  Russian: ru-test.conllu

settings:
  # The English model is trained once, in two stages: the second weighs links more. On German, it is the zero-shot row.
  source-start:
    once: true
    flags: >-
      --train-subset en-train --valid-subset en-dev --max-train-segments 2 --max-epoch 10
      --validate-interval 10 --save-interval 10 --lr 3e-4 --encoder-lr 7e-5 --freeze-layers 2
    tests: [German (119), English]
  source:
    once: true
    from: source-start
    flags: >-
      --train-subset en-train --valid-subset en-dev --max-train-segments 2 --max-epoch 7 --mention-loss-weight 0.2
      --validate-interval 7 --save-interval 7 --lr 3e-4 --encoder-lr 7e-5 --freeze-layers 2
    tests: [German (119), English]

  # The headline: 40 German documents, and the same number of updates with and without English before them.
  target-only:
    flags: >-
      --train-subset de-train40 --valid-subset de-dev --best-checkpoint-metric without_singletons_f1
      --max-epoch 10 --validate-interval 5 --save-interval 5 --mention-loss-weight 0.2
      --lr 5e-4 --encoder-lr 1e-4 --link-bias 4
    tests: [German (119), German (17)]
  fine-tuned:
    from: source
    control: target-only
    size: 40
    flags: >-
      --train-subset de-train40 --valid-subset de-dev --best-checkpoint-metric without_singletons_f1
      --max-epoch 10 --validate-interval 5 --save-interval 5 --mention-loss-weight 0.2
      --lr 2e-4 --encoder-lr 5e-5 --dropout 0.5 --encoder-dropout 0.2 --link-bias 1.5
    tests: [German (119), German (17)]

  # The gain against the size of the target corpus, with equal updates. Only 17 documents are unseen by all of these.
  target-only-10:
    once: true
    flags: >-
      --train-subset de-train10 --valid-subset de-dev --best-checkpoint-metric without_singletons_f1
      --max-epoch 12 --validate-interval 12 --save-interval 12 --mention-loss-weight 0.2
      --lr 5e-4 --encoder-lr 1e-4 --link-bias 4
    tests: [German (17)]
  fine-tuned-10:
    once: true
    from: source
    control: target-only-10
    size: 10
    flags: >-
      --train-subset de-train10 --valid-subset de-dev --best-checkpoint-metric without_singletons_f1
      --max-epoch 12 --validate-interval 12 --save-interval 12 --mention-loss-weight 0.2
      --lr 2e-4 --encoder-lr 5e-5 --dropout 0.5 --encoder-dropout 0.2 --link-bias 1.5
    tests: [German (17)]
  target-only-142:
    once: true
    flags: >-
      --train-subset de-train142 --valid-subset de-dev --best-checkpoint-metric without_singletons_f1
      --max-epoch 2 --validate-interval 2 --save-interval 2 --mention-loss-weight 0.2
      --lr 5e-4 --encoder-lr 1e-4 --link-bias 4
    tests: [German (17)]
  fine-tuned-142:
    once: true
    from: source
    control: target-only-142
    size: 142
    flags: >-
      --train-subset de-train142 --valid-subset de-dev --best-checkpoint-metric without_singletons_f1
      --max-epoch 2 --validate-interval 2 --save-interval 2 --mention-loss-weight 0.2
      --lr 2e-4 --encoder-lr 5e-5 --dropout 0.5 --encoder-dropout 0.2 --link-bias 1.5
    tests: [German (17)]

  joined:
    once: true
    from: source
    flags: >-
      --train-subset en-train,de-train40,es-train,ru-train --valid-subset en-dev,de-dev,es-dev,ru-dev
      --corpus-sampling uniform --best-checkpoint-metric without_singletons_f1 --max-train-segments 2 --max-update 200
      --lr 2e-4 --encoder-lr 5e-5 --freeze-layers 2 --zeros read
    tests: [German (119), English, Spanish, Russian]
