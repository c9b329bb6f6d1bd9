# The telco churn competition. Every key is described in docs/reference/config.md.
# With the real files: snakemake --cores 8 --config data_dir=DIRECTORY
# Without data_dir, this many synthetic customers are generated in the same layout.
sample_rows: 7043

id: Customer ID
target: Churn Category
classes: [No Churn, Competitor, Dissatisfaction, Attitude, Price, Other]
submission: {labels: codes}

train: Train_IDs.csv
predict: Test_IDs.csv
tables:
  - status.csv
  - demographics.csv
  - location.csv
  - satisfaction.csv
  - services.csv
  - {file: population.csv, key: Zip Code, drop: [ID], embed: true}  # public data, so the model may store it
drop: [Count, Country, State, Quarter, Lat Long]

# Deterministic imputation rules, for missing values that other values in the row determine.
# Compare with --config certain_fills=False.
fills:
  - {if: {Age: {below: 30}}, then: {Under 30: "Yes"}, else: {Under 30: "No"}}
  - {if: {Age: {at_least: 65}}, then: {Senior Citizen: "Yes"}, else: {Senior Citizen: "No"}}
  - {if: {Under 30: "Yes"}, then: {Senior Citizen: "No"}}
  - {if: {Senior Citizen: "Yes"}, then: {Under 30: "No"}}
  - {if: {Number of Dependents: {above: 0}}, then: {Dependents: "Yes"}, else: {Dependents: "No"}}
  - {if: {Dependents: "No"}, then: {Number of Dependents: 0}}
  - {if: {Number of Referrals: {above: 0}}, then: {Referred a Friend: "Yes"}, else: {Referred a Friend: "No"}}
  - {if: {Referred a Friend: "No"}, then: {Number of Referrals: 0}}
  - {if: {Internet Type: None}, then: {Internet Service: "No"}, else: {Internet Service: "Yes"}}
  - {if: {Avg Monthly GB Download: {above: 0}}, then: {Internet Service: "Yes"}, else: {Internet Service: "No"}}
  - if: {Internet Service: "No"}
    then:
      Internet Type: None
      Avg Monthly GB Download: 0
      Online Security: "No"
      Online Backup: "No"
      Device Protection Plan: "No"
      Premium Tech Support: "No"
      Streaming TV: "No"
      Streaming Movies: "No"
      Streaming Music: "No"
      Unlimited Data: "No"
      Total Extra Data Charges: 0
  - {if: {Unlimited Data: "Yes"}, then: {Total Extra Data Charges: 0}}
  - {if: {Avg Monthly Long Distance Charges: {above: 0}}, then: {Phone Service: "Yes"}, else: {Phone Service: "No"}}
  - if: {Phone Service: "No"}
    then: {Multiple Lines: "No", Avg Monthly Long Distance Charges: 0, Total Long Distance Charges: 0}
  - sum: Total Revenue
    plus: [Total Charges, Total Extra Data Charges, Total Long Distance Charges]
    minus: [Total Refunds]
  - {product: Total Long Distance Charges, of: [Tenure in Months, Avg Monthly Long Distance Charges]}
  - {split: Lat Long, into: [Latitude, Longitude]}
  - {lookup: Zip Code, by: [Latitude, Longitude], embed: true}
  - {lookup: City, by: Zip Code, embed: true}

features:
  - name: Services Taken
    method: count
    of: [Phone Service, Multiple Lines, Internet Service, Online Security, Online Backup, Device Protection Plan,
         Premium Tech Support, Streaming TV, Streaming Movies, Streaming Music, Unlimited Data]

# The grid. A component is a method name, or {name: knn10, method: knn, k: 10}.
imputers:
  - mean
  - distribution
  - knn
  - iterative
  - {method: label_conditional, groups: [[No Churn]]}
  - native
resamplers: [none, class_weight, smote]
models: [logistic, random_forest, xgboost, lightgbm]
