PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE records (attempt INTEGER NOT NULL, kind TEXT NOT NULL, name TEXT, value BLOB NOT NULL,
                      UNIQUE (attempt, kind, name));
INSERT INTO "records" VALUES(1,'text','47eaab3b814a5f3f0ad74b509a506d6e2599834f242e89cd9d8652845b88f35a','# Add double

I want to double numbers.
');
INSERT INTO "records" VALUES(1,'audit',NULL,'{"format":1,"at":"2027-01-02T13:21:52.419787Z","event":"started","by":"maintainer","detail":"story","artifacts":{"story.md":"47eaab3b814a5f3f0ad74b509a506d6e2599834f242e89cd9d8652845b88f35a"}}');
INSERT INTO "records" VALUES(1,'audit',NULL,'{"format":1,"at":"2027-01-02T13:21:52.481789Z","event":"claimed","step":"scaffold"}');
INSERT INTO "records" VALUES(1,'text','e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855','');
INSERT INTO "records" VALUES(1,'text','3fc42a3262e8482e3056db45cb84ca1e96619d1a6450c0e4276ab1bb8074862b','{
 "test_command": "python -m unittest",
 "tests": 1,
 "skipped": 0,
 "failing": [],
 "suite_seconds": 0.27219313599925954,
 "rivals": []
}');
INSERT INTO "records" VALUES(1,'audit',NULL,'{"format":1,"at":"2027-01-02T13:21:58.803047Z","event":"finished","step":"scaffold","detail":"done","artifacts":{"arcus.toml":"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855","survey.json":"3fc42a3262e8482e3056db45cb84ca1e96619d1a6450c0e4276ab1bb8074862b"}}');
INSERT INTO "records" VALUES(1,'audit',NULL,'{"format":1,"at":"2027-01-02T13:21:58.817131Z","event":"claimed","step":"context_pack"}');
INSERT INTO "records" VALUES(1,'call','1/context_pack/context_picker/1','{"format":1,"name":"1/context_pack/context_picker/1","key":"0f8007ec3fff066809a18654dd3cd8c210cdb1de813e057b35a2e32325e02a0e","answer":"{\"files\":[{\"path\":\"calc/add.py\",\"why\":\"It will change, or tests what will.\"}],\"conventions\":[]}","tree":null,"commit":null,"pack":"","model":"anthropic:claude-haiku-5-5","usage":{"requests":1,"input_tokens":501,"output_tokens":25,"cached_tokens":0,"prompt_bytes":1918,"cost_usd":0.0000626,"priced":true}}');
INSERT INTO "records" VALUES(1,'audit',NULL,'{"format":1,"at":"2027-01-02T13:21:59.108247Z","event":"answered","step":"context_pack","detail":"context_picker"}');
INSERT INTO "records" VALUES(1,'text','21d447628a7ee7e5f848efd4cb38bb99eb929d8ad7af6585cf887e10caed87ff','# Context pack

## Files

- `calc/add.py`: It will change, or tests what will.

## Contents

`calc/add.py`
```
def add(a, b):
    return a + b
```
');
INSERT INTO "records" VALUES(1,'audit',NULL,'{"format":1,"at":"2027-01-02T13:21:59.123330Z","event":"finished","step":"context_pack","detail":"done","artifacts":{"context-pack.md":"21d447628a7ee7e5f848efd4cb38bb99eb929d8ad7af6585cf887e10caed87ff"}}');
INSERT INTO "records" VALUES(1,'audit',NULL,'{"format":1,"at":"2027-01-02T13:21:59.137290Z","event":"claimed","step":"spec_finalizer"}');
INSERT INTO "records" VALUES(1,'call','1/spec_finalizer/spec_writer/1','{"format":1,"name":"1/spec_finalizer/spec_writer/1","key":"43494d5b9e310c6e4b071835f6971e512d3916456618c7bf3e6c38ee8a0a2341","answer":"{\"title\":\"Add double\",\"kind\":\"feature\",\"summary\":\"Doubles.\",\"requirements\":[{\"id\":\"R1\",\"text\":\"WHEN given n, double SHALL return twice n.\"}],\"seams\":[],\"decisions\":[],\"assumptions\":[],\"out_of_scope\":[],\"questions\":[{\"text\":\"What about floats?\",\"options\":[{\"text\":\"Accept them\",\"recommended\":true},{\"text\":\"Refuse them\",\"recommended\":false}],\"reason\":\"add does\",\"answer\":null}],\"small\":null,\"several\":false}","tree":null,"commit":null,"pack":"","model":"anthropic:claude-opus-5-6","usage":{"requests":1,"input_tokens":1694,"output_tokens":84,"cached_tokens":0,"prompt_bytes":6708,"cost_usd":0.01015,"priced":true}}');
INSERT INTO "records" VALUES(1,'audit',NULL,'{"format":1,"at":"2027-01-02T13:21:59.296261Z","event":"answered","step":"spec_finalizer","detail":"spec_writer"}');
INSERT INTO "records" VALUES(1,'text','ca8e2a05d06bef2ec3282b75705966cd63c4011c6a88b998ed8e0f43fdd62123','# Add double

- Status: draft
- Kind: feature
- Grounded on: 629a88e3e5b0fc7d27abdb7f05114d7e10b8cd2d

## Summary

Doubles.

## Requirements

- R1: WHEN given n, double SHALL return twice n.

## Open questions

### Q1: What about floats?

- a: Accept them (recommended)
- b: Refuse them
- Reason: add does
');
INSERT INTO "records" VALUES(1,'audit',NULL,'{"format":1,"at":"2027-01-02T13:21:59.310863Z","event":"finished","step":"spec_finalizer","detail":"done","artifacts":{"grounded-spec.md":"ca8e2a05d06bef2ec3282b75705966cd63c4011c6a88b998ed8e0f43fdd62123"}}');
INSERT INTO "records" VALUES(1,'audit',NULL,'{"format":1,"at":"2027-01-02T13:21:59.318395Z","event":"claimed","step":"reproduce"}');
INSERT INTO "records" VALUES(1,'audit',NULL,'{"format":1,"at":"2027-01-02T13:21:59.434269Z","event":"finished","step":"reproduce","detail":"skipped"}');
INSERT INTO "records" VALUES(1,'audit',NULL,'{"format":1,"at":"2027-01-02T13:21:59.444086Z","event":"claimed","step":"plan"}');
INSERT INTO "records" VALUES(1,'call','1/plan/planner/1','{"format":1,"name":"1/plan/planner/1","key":"bbf6abb7c8a6ca09afc5543971515babbac46ab42d71f854daf6f8c4235c11bf","answer":"{\"approach\":\"One function.\",\"alternatives\":[],\"risks\":[],\"changes_expectations\":[],\"for_a_person\":[],\"tasks\":[{\"number\":1,\"title\":\"Add double\",\"description\":\"Write double.\",\"requirements\":[\"R1\"],\"files\":[\"calc/double.py\",\"tests/test_double.py\"],\"blocked_by\":[],\"weight\":\"light\",\"proof\":\"test\",\"command\":null,\"fixes\":[]}],\"questions\":[],\"keep\":[]}","tree":null,"commit":null,"pack":"","model":"anthropic:claude-opus-5-6","usage":{"requests":1,"input_tokens":1676,"output_tokens":58,"cached_tokens":0,"prompt_bytes":6567,"cost_usd":0.00954,"priced":true}}');
INSERT INTO "records" VALUES(1,'audit',NULL,'{"format":1,"at":"2027-01-02T13:21:59.593452Z","event":"answered","step":"plan","detail":"planner"}');
INSERT INTO "records" VALUES(1,'bundle','34b9fe4d70f2fa375f5a62a6eb0dec7be6eb3c41',X'5041434B00000002000000089910789C9D4E490A023110BCE7157D17255BDB8988F8954EBA0785D99889E0F30D78F06E41412D1454DB54017D8C11890246A69231C4E05DC0C155B236A6E03322DB98CDCA9BCE0DCE3E734A1A148B1D2A89272E5268B0E85C1452674BAAE2C5F0AB3D960D267ECEAD5337B8FEF45DDF3CADA39EEA32DDC0514E299F9DCB70B01DA6A7D3B335FD736E64A9FB055804DA43615FB502CF5FB38E3CC3D08FF5F628CBAB8C6A3ED18251ADA208789C3331000205BDC4A2E4D26206CF22A11B71A2717CE5D6351C02FFDE7E1334F6CE31812848CF2CC9284D62B81FAE2EEA3D7159FA6431E7A839C77E5BCCB9F2531AA2223931279981E32BCF5ECD3733A26C26CEDCEDDE6CF5297BE7AA008874496A714931C3E165ABE784BEEEEC3AF9FE98DBDF828D1BDD94D5CE0100FFC73469A002789C3331000285E282D4E46206E6E88E8CBD7E467AF35557AD743EEBD0FE4DBAA71600A71A0BF4A502789C3331000285C49414DD94FCD2A49C5406EFCA18671D43AF1E31B1B3935E2AB94CE13698BF1B00D31F0C7FA307789C33343030333151482FCA2FCD4B494DD12D2E484DD6CB4D617873FE8DE806E9A8CF3FEAD49AFECD153E13D937DDC510A2B62027310FA4E4BB92C7D62FEFDD9815CE2E13E053325A21D092321FAAA4B824BFA812A446B98C4DCB5C68F719DDAD910B2FA46AB32DFFF9A80F00F7F82CA6B213789C2D50CB4EC33010BCFB2B56CAA54880924049F005450251890A4473E879ED5DB7911ABBF503C4DF63078E33B39AC756301001B9A44E2CC40D8C11630A12C8A38919BF4D962418CEACE78C5FBD4B9698C059090FED23F63DDFF15AD54677D476A84875A65E37CD3D75DCD4AAD7D492105505639A67F43F423C2F61E17661777C4993E7996D0C257FD748D86F5EDEE1307DB1057BFDDF0DC6CDB0DD82E7DCC342FC9E3483FDB3F838E7C34BE210276743A12AF82C36478C80CAA508E6E43086A712801206ADF91C211E79869567EDE61C9F375D6559C95CC9A4C08B5C0A3186B21597377110BFA6A35DD4BB0C789C458E310E83300C45779FC2126B0B62CD4687AE45A8126309892911A943933070FB26A55217FBF9D95F7281AD950C5014D8ACAB7752CD0037269C3656D1382EBFBBBB0C4BC87420D6021BAD51BB6DB40470C68EDE9BF1F4228E41605727753596120F4A5A551D97E5BA0F271C228518AA5C1F7F9F1217EBD4421AC75D203BA6A47A32CF390AB4B9A5B9F5CE4D027316A0F726D2EF89123E9F6A4023B802789C5356704C495148C92F4DCA49E5E2F254284FCC2B5128C9878A28E495E626A51615EB71010000ED0D11B2E383BB339613A74AA846A81EB3DEF5A2C41DD5');
INSERT INTO "records" VALUES(1,'text','31d4e05485a2a22df043dd66ddb8e99ede068248dfd12bbe31e456481bae4bfa','# Plan

## Approach

One function.

## Tasks

### Task 1: Add double

- Requirements: R1
- Files: `calc/double.py`, `tests/test_double.py`
- Blocked by: none
- Weight: light
- Proof: test

Write double.
');
INSERT INTO "records" VALUES(1,'audit',NULL,'{"format":1,"at":"2027-01-02T13:21:59.761065Z","event":"finished","step":"plan","detail":"done","artifacts":{"plan.md":"31d4e05485a2a22df043dd66ddb8e99ede068248dfd12bbe31e456481bae4bfa"}}');
INSERT INTO "records" VALUES(1,'audit',NULL,'{"format":1,"at":"2027-01-02T13:21:59.778978Z","event":"claimed","step":"critique"}');
INSERT INTO "records" VALUES(1,'spent','','{"requests":4,"input_tokens":5006,"output_tokens":173,"cached_tokens":0,"prompt_bytes":19559,"cost_usd":0.025547599999999997,"priced":true}');
INSERT INTO "records" VALUES(1,'call','1/critique/critic_all/1','{"format":1,"name":"1/critique/critic_all/1","key":"3b4b93431d90b46b31ada0689f905ede550813365978a3b355ffb084cbe81126","answer":"{\"flags\":[],\"resolved\":[]}","tree":null,"commit":null,"pack":"","model":"anthropic:claude-opus-5-6","usage":{"requests":1,"input_tokens":1135,"output_tokens":6,"cached_tokens":0,"prompt_bytes":4366,"cost_usd":0.005795,"priced":true}}');
INSERT INTO "records" VALUES(1,'audit',NULL,'{"format":1,"at":"2027-01-02T13:21:59.874181Z","event":"answered","step":"critique","detail":"critic_all"}');
INSERT INTO "records" VALUES(1,'text','a9cbfe898dba2f336f1035685253c71455b46467aedf3bec40892770ac1d944a','{
 "format": 1,
 "heard": "08b6f38a57bc395e042d654c2ffceb77ca6708e360a95afd56e3483d6452520f",
 "requests": 0,
 "course": "proceed",
 "reason": "",
 "rounds": [
  []
 ],
 "tiebreaks": 0,
 "flags": [],
 "actions": []
}');
INSERT INTO "records" VALUES(1,'text','68a0fb0e153948ab317b08d806ff6017129fd5cf9cee14d10ab90081ce738aaf','# Critique

No flags.
');
INSERT INTO "records" VALUES(1,'audit',NULL,'{"format":1,"at":"2027-01-02T13:21:59.883504Z","event":"finished","step":"critique","detail":"proceed","artifacts":{"critique.json":"a9cbfe898dba2f336f1035685253c71455b46467aedf3bec40892770ac1d944a","critique.md":"68a0fb0e153948ab317b08d806ff6017129fd5cf9cee14d10ab90081ce738aaf"}}');
INSERT INTO "records" VALUES(1,'audit',NULL,'{"format":1,"at":"2027-01-02T13:21:59.883504Z","event":"waiting","step":"gate:plan","gate":"plan","digest":"5c06f85494f5e6b252d4b5bf5b9856a263f76f3ed52ea86df6956c1cf73eba23","detail":"gate"}');
INSERT INTO "records" VALUES(1,'checkpoint','','{"format":1,"repository_id":0,"number":1,"attempt":1,"version":17,"title":"Add double","route":"story","started_by":"maintainer","started_at":"2027-01-02T13:21:52.419787Z","state":"active","ended_because":"","requested":{"name":"add-double","depth":"3"},"options":{"mode":"gated","rigor":"full","north_star_critical":false,"stop_after":null,"budget_usd":20.0,"spec_folder":".arcus/specs/add-double"},"steps":{"scaffold":{"id":"scaffold","stage":"scaffold","origin":"route","needs":[],"params":{},"status":"complete","attempt":1,"lease":null,"lapses":0,"began_on":null,"outcome":"done","inputs":{},"outputs":{"arcus.toml":"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855","survey.json":"3fc42a3262e8482e3056db45cb84ca1e96619d1a6450c0e4276ab1bb8074862b"},"wait":null,"started_at":"2027-01-02T13:21:52.481789Z","ended_at":"2027-01-02T13:21:58.803047Z"},"context_pack":{"id":"context_pack","stage":"context_pack","origin":"route","needs":["scaffold"],"params":{},"status":"complete","attempt":1,"lease":null,"lapses":0,"began_on":"629a88e3e5b0fc7d27abdb7f05114d7e10b8cd2d","outcome":"done","inputs":{},"outputs":{"context-pack.md":"21d447628a7ee7e5f848efd4cb38bb99eb929d8ad7af6585cf887e10caed87ff"},"wait":null,"started_at":"2027-01-02T13:21:58.817131Z","ended_at":"2027-01-02T13:21:59.123330Z"},"spec_finalizer":{"id":"spec_finalizer","stage":"spec_finalizer","origin":"route","needs":["context_pack"],"params":{},"status":"complete","attempt":1,"lease":null,"lapses":0,"began_on":"629a88e3e5b0fc7d27abdb7f05114d7e10b8cd2d","outcome":"done","inputs":{},"outputs":{"grounded-spec.md":"ca8e2a05d06bef2ec3282b75705966cd63c4011c6a88b998ed8e0f43fdd62123"},"wait":null,"started_at":"2027-01-02T13:21:59.137290Z","ended_at":"2027-01-02T13:21:59.310863Z"},"spec_review":{"id":"spec_review","stage":"spec_review","origin":"route","needs":["spec_finalizer"],"params":{},"status":"complete","attempt":0,"lease":null,"lapses":0,"began_on":null,"outcome":"skipped","inputs":{},"outputs":{},"wait":null,"started_at":null,"ended_at":"2027-01-02T13:21:59.310863Z"},"reproduce":{"id":"reproduce","stage":"reproduce","origin":"route","needs":["spec_review"],"params":{},"status":"complete","attempt":1,"lease":null,"lapses":0,"began_on":"629a88e3e5b0fc7d27abdb7f05114d7e10b8cd2d","outcome":"skipped","inputs":{"grounded-spec.md":"ca8e2a05d06bef2ec3282b75705966cd63c4011c6a88b998ed8e0f43fdd62123"},"outputs":{},"wait":null,"started_at":"2027-01-02T13:21:59.318395Z","ended_at":"2027-01-02T13:21:59.434269Z"},"plan":{"id":"plan","stage":"plan","origin":"route","needs":["reproduce"],"params":{},"status":"complete","attempt":1,"lease":null,"lapses":0,"began_on":"629a88e3e5b0fc7d27abdb7f05114d7e10b8cd2d","outcome":"done","inputs":{},"outputs":{"plan.md":"31d4e05485a2a22df043dd66ddb8e99ede068248dfd12bbe31e456481bae4bfa"},"wait":null,"started_at":"2027-01-02T13:21:59.444086Z","ended_at":"2027-01-02T13:21:59.761065Z"},"critique":{"id":"critique","stage":"critique","origin":"route","needs":["plan"],"params":{},"status":"complete","attempt":1,"lease":null,"lapses":0,"began_on":"34b9fe4d70f2fa375f5a62a6eb0dec7be6eb3c41","outcome":"proceed","inputs":{},"outputs":{"critique.json":"a9cbfe898dba2f336f1035685253c71455b46467aedf3bec40892770ac1d944a","critique.md":"68a0fb0e153948ab317b08d806ff6017129fd5cf9cee14d10ab90081ce738aaf"},"wait":null,"started_at":"2027-01-02T13:21:59.778978Z","ended_at":"2027-01-02T13:21:59.883504Z"},"gate:plan":{"id":"gate:plan","stage":"gate:plan","origin":"route","needs":["critique"],"params":{},"status":"awaiting_handoff","attempt":0,"lease":null,"lapses":0,"began_on":null,"outcome":null,"inputs":{"grounded-spec.md":"ca8e2a05d06bef2ec3282b75705966cd63c4011c6a88b998ed8e0f43fdd62123","plan.md":"31d4e05485a2a22df043dd66ddb8e99ede068248dfd12bbe31e456481bae4bfa","critique.md":"68a0fb0e153948ab317b08d806ff6017129fd5cf9cee14d10ab90081ce738aaf"},"outputs":{},"wait":{"waits_for":"gate","digest":"5c06f85494f5e6b252d4b5bf5b9856a263f76f3ed52ea86df6956c1cf73eba23","opened_in":14,"message":"","grants":[],"bound_reached":false,"shown":{"at":"2027-01-02T13:22:00.099323Z","comment_id":0,"opened_pull_request":false},"deadline":null},"started_at":null,"ended_at":null},"baseline":{"id":"baseline","stage":"baseline","origin":"route","needs":["gate:plan"],"params":{},"status":"pending","attempt":0,"lease":null,"lapses":0,"began_on":null,"outcome":null,"inputs":{},"outputs":{},"wait":null,"started_at":null,"ended_at":null},"test_plan":{"id":"test_plan","stage":"test_plan","origin":"route","needs":["baseline"],"params":{},"status":"pending","attempt":0,"lease":null,"lapses":0,"began_on":null,"outcome":null,"inputs":{},"outputs":{},"wait":null,"started_at":null,"ended_at":null},"gate:test_plan":{"id":"gate:test_plan","stage":"gate:test_plan","origin":"route","needs":["test_plan"],"params":{},"status":"pending","attempt":0,"lease":null,"lapses":0,"began_on":null,"outcome":null,"inputs":{},"outputs":{},"wait":null,"started_at":null,"ended_at":null},"branch":{"id":"branch","stage":"branch","origin":"route","needs":["gate:test_plan"],"params":{},"status":"pending","attempt":0,"lease":null,"lapses":0,"began_on":null,"outcome":null,"inputs":{},"outputs":{},"wait":null,"started_at":null,"ended_at":null},"blind_tests":{"id":"blind_tests","stage":"blind_tests","origin":"route","needs":["gate:test_plan"],"params":{},"status":"pending","attempt":0,"lease":null,"lapses":0,"began_on":null,"outcome":null,"inputs":{},"outputs":{},"wait":null,"started_at":null,"ended_at":null},"acceptance":{"id":"acceptance","stage":"acceptance","origin":"route","needs":["branch","blind_tests"],"params":{},"status":"pending","attempt":0,"lease":null,"lapses":0,"began_on":null,"outcome":null,"inputs":{},"outputs":{},"wait":null,"started_at":null,"ended_at":null},"gate:implementation":{"id":"gate:implementation","stage":"gate:implementation","origin":"route","needs":["acceptance"],"params":{},"status":"pending","attempt":0,"lease":null,"lapses":0,"began_on":null,"outcome":null,"inputs":{},"outputs":{},"wait":null,"started_at":null,"ended_at":null},"code_review":{"id":"code_review","stage":"code_review","origin":"route","needs":["gate:implementation"],"params":{},"status":"pending","attempt":0,"lease":null,"lapses":0,"began_on":null,"outcome":null,"inputs":{},"outputs":{},"wait":null,"started_at":null,"ended_at":null},"gate:code_review":{"id":"gate:code_review","stage":"gate:code_review","origin":"route","needs":["code_review"],"params":{},"status":"pending","attempt":0,"lease":null,"lapses":0,"began_on":null,"outcome":null,"inputs":{},"outputs":{},"wait":null,"started_at":null,"ended_at":null},"context_sync":{"id":"context_sync","stage":"context_sync","origin":"route","needs":["gate:code_review"],"params":{},"status":"pending","attempt":0,"lease":null,"lapses":0,"began_on":null,"outcome":null,"inputs":{},"outputs":{},"wait":null,"started_at":null,"ended_at":null},"gate:context_sync":{"id":"gate:context_sync","stage":"gate:context_sync","origin":"route","needs":["context_sync"],"params":{},"status":"pending","attempt":0,"lease":null,"lapses":0,"began_on":null,"outcome":null,"inputs":{},"outputs":{},"wait":null,"started_at":null,"ended_at":null},"closure":{"id":"closure","stage":"closure","origin":"route","needs":["gate:context_sync"],"params":{},"status":"pending","attempt":0,"lease":null,"lapses":0,"began_on":null,"outcome":null,"inputs":{},"outputs":{},"wait":null,"started_at":null,"ended_at":null},"deliver":{"id":"deliver","stage":"deliver","origin":"route","needs":["closure"],"params":{},"status":"pending","attempt":0,"lease":null,"lapses":0,"began_on":null,"outcome":null,"inputs":{},"outputs":{},"wait":null,"started_at":null,"ended_at":null}},"steps_made":{"scaffold":1,"context_pack":1,"spec_finalizer":1,"spec_review":1,"reproduce":1,"plan":1,"critique":1,"gate:plan":1,"baseline":1,"test_plan":1,"gate:test_plan":1,"branch":1,"blind_tests":1,"acceptance":1,"gate:implementation":1,"code_review":1,"gate:code_review":1,"context_sync":1,"gate:context_sync":1,"closure":1,"deliver":1},"loops":{},"halt":null,"optional_gates":[],"open_questions":1,"artifacts":{"story.md":"47eaab3b814a5f3f0ad74b509a506d6e2599834f242e89cd9d8652845b88f35a","arcus.toml":"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855","survey.json":"3fc42a3262e8482e3056db45cb84ca1e96619d1a6450c0e4276ab1bb8074862b","context-pack.md":"21d447628a7ee7e5f848efd4cb38bb99eb929d8ad7af6585cf887e10caed87ff","grounded-spec.md":"ca8e2a05d06bef2ec3282b75705966cd63c4011c6a88b998ed8e0f43fdd62123","plan.md":"31d4e05485a2a22df043dd66ddb8e99ede068248dfd12bbe31e456481bae4bfa","critique.json":"a9cbfe898dba2f336f1035685253c71455b46467aedf3bec40892770ac1d944a","critique.md":"68a0fb0e153948ab317b08d806ff6017129fd5cf9cee14d10ab90081ce738aaf"},"approvals":[],"consents":[],"notices":[],"branch":{"base":"main","base_commit":"629a88e3e5b0fc7d27abdb7f05114d7e10b8cd2d","head":"34b9fe4d70f2fa375f5a62a6eb0dec7be6eb3c41","name":"arcus/add-double-1","pushed":"34b9fe4d70f2fa375f5a62a6eb0dec7be6eb3c41","writable":true},"pull_request":null,"issues":{},"acts_seen":["6fd7923a524b5d9d"],"heard_until":null}');
COMMIT;
