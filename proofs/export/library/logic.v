(* Negation normal forms. *)

Definition exists_in (a b : R) (P : R -> Prop) : Prop :=
  exists i, integer i /\ a <= i /\ i <= b /\ P i.

Lemma iff_forward (P Q : Prop) : (P <-> Q) -> P -> Q.
Proof. tauto. Qed.

Lemma iff_backward (P Q : Prop) : (P <-> Q) -> Q -> P.
Proof. tauto. Qed.

Lemma zero_related m x : related m x 0 <-> has_sign m x.
Proof. symmetry. apply related_zero. Qed.

Lemma related_to_sign m x : related m x 0 -> has_sign m x.
Proof. apply related_zero. Qed.

Lemma zero_less x : 0 < x <-> has_sign Positive x.
Proof. apply (zero_related Positive). Qed.

Lemma zero_less_equal x : 0 <= x <-> has_sign Nonnegative x.
Proof. rewrite related_zero. simpl. lra. Qed.

Lemma sign_equivalent m x y : x = y -> (has_sign m x <-> has_sign m y).
Proof. now intros ->. Qed.

Lemma implication_as_or (P Q : Prop) : (P -> Q) <-> ~ P \/ Q.
Proof. tauto. Qed.

Lemma and_equivalent (P P' : Prop) : (P <-> P') -> forall Q Q' : Prop, (Q <-> Q') -> (P /\ Q <-> P' /\ Q').
Proof. tauto. Qed.

Lemma or_equivalent (P P' : Prop) : (P <-> P') -> forall Q Q' : Prop, (Q <-> Q') -> (P \/ Q <-> P' \/ Q').
Proof. tauto. Qed.

Lemma not_equivalent (P Q : Prop) : (P <-> Q) -> (~ P <-> ~ Q).
Proof. tauto. Qed.

Lemma forall_in_equivalent a b (P Q : R -> Prop) :
  (forall i, P i <-> Q i) -> (forall_in a b P <-> forall_in a b Q).
Proof. intro H. split; intros K i ? ? ?; now apply H, K. Qed.

Lemma exists_in_equivalent a b (P Q : R -> Prop) :
  (forall i, P i <-> Q i) -> (exists_in a b P <-> exists_in a b Q).
Proof. intro H. split; intros [i K]; exists i; specialize (H i); tauto. Qed.

Lemma not_sign m x : ~ has_sign m x <-> has_sign (complement_mask m) x.
Proof.
  split; [apply sign_exclude|]. intros H K. apply (sign_never x).
  generalize (sign_meet _ _ _ H K). now destruct m as [[] [] []].
Qed.

Lemma not_and (P Q : Prop) : ~ (P /\ Q) <-> ~ P \/ ~ Q.
Proof. tauto. Qed.

Lemma not_or (P Q : Prop) : ~ (P \/ Q) <-> ~ P /\ ~ Q.
Proof. tauto. Qed.

Lemma not_not (P : Prop) : ~ ~ P <-> P.
Proof. tauto. Qed.

Lemma not_true : ~ True <-> False.
Proof. tauto. Qed.

Lemma not_false : ~ False <-> True.
Proof. tauto. Qed.

Lemma not_exists_in a b P : ~ exists_in a b P <-> forall_in a b (fun i => ~ P i).
Proof. split; [intros H i ? ? ? ?; apply H; now exists i | intros H [i K]; now apply (H i)]. Qed.

Lemma not_forall_in a b P : ~ forall_in a b P <-> exists_in a b (fun i => ~ P i).
Proof.
  split; [|intros [i K] H; now apply K, H].
  intro H. apply NNPP. rewrite not_exists_in. intro K. apply H. intros i ? ? ?. now apply NNPP, K.
Qed.

Lemma sign_to_equation a b : has_sign Zero (a - b) -> a = b.
Proof. apply (related_sign Zero). Qed.

Lemma name_value (value : R) : (forall x, x = value -> False) -> False.
Proof. eauto. Qed.

Lemma by_cases (P Q : Prop) : (P -> Q) -> (~ P -> Q) -> Q.
Proof. tauto. Qed.

Lemma holds_as_true (P : Prop) : P -> (P <-> True).
Proof. tauto. Qed.

Lemma fails_as_false m x : has_sign (complement_mask m) x -> (has_sign m x <-> False).
Proof. rewrite <- not_sign. tauto. Qed.

Lemma and_True_left (P : Prop) : True /\ P <-> P.
Proof. tauto. Qed.

Lemma and_True_right (P : Prop) : P /\ True <-> P.
Proof. tauto. Qed.

Lemma and_False_left (P : Prop) : False /\ P <-> False.
Proof. tauto. Qed.

Lemma and_False_right (P : Prop) : P /\ False <-> False.
Proof. tauto. Qed.

Lemma or_True_left (P : Prop) : True \/ P <-> True.
Proof. tauto. Qed.

Lemma or_True_right (P : Prop) : P \/ True <-> True.
Proof. tauto. Qed.

Lemma or_False_left (P : Prop) : False \/ P <-> P.
Proof. tauto. Qed.

Lemma or_False_right (P : Prop) : P \/ False <-> P.
Proof. tauto. Qed.

Lemma if_same P a : if_then_else P a a = a.
Proof. destruct (classic P); auto using if_true, if_false. Qed.

Lemma if_equal (P : Prop) a b : (P -> a = b) -> if_then_else P a b = b.
Proof. destruct (classic P); [rewrite if_true | rewrite if_false]; auto. Qed.

Lemma scaled_equation c a b : has_sign Zero (c * (a - b)) -> has_sign Nonzero c -> a = b.
Proof. rewrite !related_zero. simpl. intros H K. apply Rmult_integral in H. lra. Qed.

Lemma interval_bounds a x b : has_sign Nonnegative (x - a) -> has_sign Nonnegative (b - x) -> a <= x <= b.
Proof. rewrite !related_zero. simpl. lra. Qed.

Lemma if_nested P a b c : if_then_else P (if_then_else P a b) c = if_then_else P a c.
Proof. destruct (classic P); [rewrite !if_true | rewrite !if_false]; auto. Qed.

Lemma if_as_product P a : if_then_else P a 0 = a * if_then_else P 1 0.
Proof. destruct (classic P); [rewrite !if_true | rewrite !if_false]; auto; ring. Qed.
