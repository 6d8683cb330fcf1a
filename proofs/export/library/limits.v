(* Limits. The kernel has only those at +oo, over the reals or the integers. *)

Lemma integer_above M : exists x, M < x /\ integer x.
Proof. exists (IZR (up M)). split; [apply archimed | apply integer_literal]. Qed.

Lemma eventually_proper F : ProperFilter (eventually_at F).
Proof.
  constructor; [|constructor]; destruct F; simpl.
  1-4: intros P [M H].
  - exists (M + 1). apply H. lra.
  - exists (M - 1). apply H. lra.
  - destruct (integer_above M) as [x [? ?]]. eauto.
  - destruct (integer_above (- M)) as [x [? ?]]. exists (- x). apply H; prove_integer. lra.
  - intros P [d [D H]]. exists (a + d / 2). apply H; [|apply Rabs_def1]; lra.
  - now exists 0. - now exists 0. - now exists 0. - now exists 0.
  - exists 1. split; auto; lra.
  - intros P Q [M H] [N K]. exists (Rmax M N). intros x L. apply Rmax_Rlt in L. split; [apply H | apply K]; tauto.
  - intros P Q [M H] [N K]. exists (Rmin M N). intros x L. apply Rmin_Rgt in L. split; [apply H | apply K]; tauto.
  - intros P Q [M H] [N K]. exists (Rmax M N). intros x L. apply Rmax_Rlt in L. split; [apply H | apply K]; tauto.
  - intros P Q [M H] [N K]. exists (Rmin M N). intros x L. apply Rmin_Rgt in L. split; [apply H | apply K]; tauto.
  - intros P Q [M [? H]] [N [? K]]. exists (Rmin M N). split; [now apply Rmin_pos|].
    intros x ? L. apply Rmin_Rgt in L. split; [apply H | apply K]; tauto.
  - intros P Q H [M K]. eauto. - intros P Q H [M K]. eauto. - intros P Q H [M K]. eauto 6.
  - intros P Q H [M K]. eauto 6. - intros P Q H [M [? K]]. eauto 8.
Qed.

Lemma eventually_apply F (P Q : R -> Prop) :
  eventually_at F (fun y => P y -> Q y) -> eventually_at F P -> eventually_at F Q.
Proof. pose proof (eventually_proper F). intros K L. generalize (filter_and _ _ K L). apply filter_imp. tauto. Qed.

Lemma eventually_always F (P : R -> Prop) : (forall y, P y) -> eventually_at F P.
Proof. pose proof (eventually_proper F). apply filter_forall. Qed.

Lemma eventually_weaken F (P Q : R -> Prop) : eventually_at F P -> (forall y, P y -> Q y) -> eventually_at F Q.
Proof. intros H K. revert H. now apply eventually_apply, eventually_always. Qed.

Lemma eventually_both F (P Q : R -> Prop) :
  eventually_at F P -> eventually_at F Q -> eventually_at F (fun y => P y /\ Q y).
Proof. pose proof (eventually_proper F). apply filter_and. Qed.

Lemma eventually_false F : eventually_at F (fun _ => False) -> False.
Proof. pose proof (eventually_proper F). intro K. now destruct (filter_ex _ K). Qed.

Lemma eventually_integer : eventually_at integers_to_infinity (fun y => integer y).
Proof. now exists 0. Qed.

Lemma eventually_to_minus_infinity P :
  eventually_at to_infinity (fun y => P (- y)) <-> eventually_at to_minus_infinity P.
Proof.
  split; intros [M H]; exists (- M); intros x ?; [rewrite <- (Ropp_involutive x)|]; apply H; lra.
Qed.

Lemma eventually_integers_to_minus_infinity P :
  eventually_at integers_to_infinity (fun y => P (- y)) <-> eventually_at integers_to_minus_infinity P.
Proof.
  split; intros [M H]; exists (- M); intros x ? ?; [rewrite <- (Ropp_involutive x)|]; apply H; prove_integer; lra.
Qed.

Lemma eventually_to_point a P :
  eventually_at to_infinity (fun y => P (a + 1 / y)) /\ eventually_at to_infinity (fun y => P (a - 1 / y))
  <-> eventually_at (to_point a) P.
Proof.
  assert (G : forall u v, 0 < u -> 0 < v -> u < / v -> v < / u).
  { intros u v ? ? ?. rewrite <- (Rinv_inv v). apply Rinv_lt_contravar; auto using Rmult_lt_0_compat, Rinv_0_lt_compat. }
  split.
  - intros [H K]. destruct (eventually_both _ _ _ H K) as [M L]. pose proof (Rle_abs M). pose proof (Rabs_pos M).
    exists (/ (Rabs M + 1)). split; [apply Rinv_0_lt_compat; lra|]. intros x N D.
    apply G in D; try apply Rabs_pos_lt; try lra. destruct (L (/ Rabs (x - a))) as [A B]; [lra|].
    unfold Rdiv in *. rewrite Rinv_inv in *. unfold Rabs in A, B. destruct (Rcase_abs (x - a));
    [replace x with (a - 1 * - (x - a)) by ring | replace x with (a + 1 * (x - a)) by ring]; auto.
  - intros [d [D H]]. pose proof (Rinv_0_lt_compat d D).
    split; exists (/ d); intros y Y; assert (0 < / y) by (apply Rinv_0_lt_compat; lra);
    assert (/ y < d) by (rewrite <- (Rinv_inv d); apply G; rewrite ?Rinv_inv; lra);
    apply H; try apply Rabs_def1; lra.
Qed.

Lemma tends_to_minus_infinity f l : tends to_infinity (fun y => f (- y)) l <-> tends to_minus_infinity f l.
Proof. split; intros H P K; apply (eventually_to_minus_infinity (fun x => P (f x))), (H P K). Qed.

Lemma tends_integers_to_minus_infinity f l :
  tends integers_to_infinity (fun y => f (- y)) l <-> tends integers_to_minus_infinity f l.
Proof. split; intros H P K; apply (eventually_integers_to_minus_infinity (fun x => P (f x))), (H P K). Qed.

Lemma tends_to_point a f l :
  tends to_infinity (fun y => f (a + 1 / y)) l /\ tends to_infinity (fun y => f (a - 1 / y)) l
  <-> tends (to_point a) f l.
Proof.
  split; [intros [H K] P L | intro H; split; intros P L];
  apply (eventually_to_point a (fun x => P (f x))); [split; [apply (H P L) | apply (K P L)] | apply (H P L) ..].
Qed.

Lemma tends_above F f l (q : R) : tends F f l -> Rbar_lt q l -> eventually_at F (fun y => q < f y).
Proof. intros H L. apply (H (fun u => q < u)), (open_Rbar_gt' l q L). Qed.

Lemma tends_below F f l (q : R) : tends F f l -> Rbar_lt l q -> eventually_at F (fun y => f y < q).
Proof. intros H L. apply (H (fun u => u < q)), (open_Rbar_lt' l q L). Qed.

Lemma tends_by_bounds F f l :
  (forall q : R, Rbar_lt q l -> eventually_at F (fun y => q < f y)) ->
  (forall q : R, Rbar_lt l q -> eventually_at F (fun y => f y < q)) -> tends F f l.
Proof.
  intros A B P. unfold filtermap. destruct l; intros [e H].
  - pose proof (cond_pos e). eapply eventually_weaken; [apply eventually_both; [apply (A (r - e)) | apply (B (r + e))]; simpl; lra|].
    intros y [? ?]. apply H, Rabs_def1; unfold minus, plus, opp; simpl; lra.
  - apply (eventually_weaken _ _ _ (A e I)). auto.
  - apply (eventually_weaken _ _ _ (B e I)). auto.
Qed.

Lemma tends_unique F f l m : tends F f l -> tends F f m -> l = m.
Proof.
  assert (G : forall l m, tends F f l -> tends F f m -> Rbar_lt l m -> False).
  { intros a b A B L. assert (exists q : R, Rbar_lt a q /\ Rbar_lt q b) as [q [Q1 Q2]].
    { destruct a as [a| |], b as [b| |]; simpl in *; try tauto;
      [exists ((a + b) / 2) | exists (a + 1) | exists (b - 1) | exists 0]; split; auto; lra. }
    apply (eventually_false F), (eventually_weaken _ _ _
      (eventually_both _ _ _ (tends_below _ _ _ _ A Q1) (tends_above _ _ _ _ B Q2))). intros y. lra. }
  intros. destruct (Rbar_total_order l m) as [[?|?]|?]; auto; exfalso; eauto.
Qed.

Lemma limit_value F f l : tends F f (Finite l) -> limit F f = l.
Proof. pose proof (eventually_proper F). intro K. now apply (iota_filterlim_locally (F := eventually_at F) f l). Qed.

Lemma tends_limit F f l : tends F f (Finite l) -> tends F f (Finite (limit F f)).
Proof. intro H. now rewrite (limit_value _ _ _ H). Qed.

Lemma tends_converges F f l : tends F f (Finite l) -> converges F f.
Proof. now exists l. Qed.

Lemma converges_tends F f : converges F f -> tends F f (Finite (limit F f)).
Proof. intros [l H]. now apply tends_limit with l. Qed.

Lemma tends_same F f l : tends F f l -> forall m, tends F f m ->
  match l, m with Finite a, Finite b => a = b | p_infty, p_infty | m_infty, m_infty => True | _, _ => False end.
Proof. intros H m K. rewrite (tends_unique _ _ _ _ H K). now destruct m. Qed.

Lemma tends_rewrite F f a : tends F f (Finite a) -> forall b, a = b -> tends F f (Finite b).
Proof. now intros ? ? <-. Qed.

Lemma tends_eventually F g l : tends F g l -> forall f, eventually_at F (fun y => f y = g y) -> tends F f l.
Proof.
  intros H f E P K. apply (eventually_weaken _ _ _ (eventually_both _ _ _ E (H P K))). now intros y [-> ?].
Qed.

Lemma tends_constant F c : tends F (fun _ => c) (Finite c).
Proof. apply tends_by_bounds; intros; now apply eventually_always. Qed.

Lemma tends_variable_to_infinity : tends to_infinity (fun y => y) p_infty.
Proof. now intros P H. Qed.

Lemma tends_variable_integers_to_infinity : tends integers_to_infinity (fun y => y) p_infty.
Proof. intros P [M H]. exists M. auto. Qed.

Lemma tends_continuous F f a : tends F f (Finite a) -> forall g, is_continuous g a ->
  tends F (fun y => g (f y)) (Finite (g a)).
Proof. intros H g C. apply continuity_pt_filterlim in C. exact (filterlim_comp _ _ _ f g _ _ _ H C). Qed.

Lemma tends_compose F f : tends F f p_infty -> forall g l, tends to_infinity g l -> tends F (fun y => g (f y)) l.
Proof. intros H g l K. exact (filterlim_comp _ _ _ f g _ _ _ H K). Qed.

Lemma tends_compose_integers F f : tends F f p_infty -> forall g l, tends integers_to_infinity g l ->
  eventually_at F (fun y => integer (f y)) -> tends F (fun y => g (f y)) l.
Proof.
  intros H g l K E P L. destruct (K P L) as [M N].
  apply (eventually_weaken _ _ _ (eventually_both _ _ _ E (tends_above _ _ _ M H I))). intros y [? ?]. auto.
Qed.

Lemma tends_add F f l : tends F f l -> forall g m, tends F g m ->
  match Rbar_plus' l m with Some s => tends F (fun y => f y + g y) s | None => True end.
Proof.
  pose proof (eventually_proper F). intros A g m B. destruct (Rbar_plus' l m) eqn:E; auto.
  exact (filterlim_comp_2 f g Rplus A B (Lim_seq.filterlim_Rbar_plus _ _ _ E)).
Qed.

Lemma tends_product F f l g m s : tends F f l -> tends F g m -> is_Rbar_mult l m s -> tends F (fun y => f y * g y) s.
Proof. pose proof (eventually_proper F). intros A B E. exact (filterlim_comp_2 f g Rmult A B (Lim_seq.filterlim_Rbar_mult _ _ _ E)). Qed.

Lemma tends_multiply F f a : tends F f (Finite a) -> forall g b, tends F g (Finite b) ->
  tends F (fun y => f y * g y) (Finite (a * b)).
Proof. intros A g b B. now apply (tends_product _ _ _ _ _ _ A B). Qed.

Lemma tends_opp F f l : tends F f l -> tends F (fun y => - f y) (Rbar_opp l).
Proof. intro H. exact (filterlim_comp _ _ _ f Ropp _ _ _ H (Lim_seq.filterlim_Rbar_opp l)). Qed.

Lemma tends_scale F f : tends F f p_infty -> forall g m, tends F g m -> Rbar_lt 0 m -> tends F (fun y => f y * g y) p_infty.
Proof. intros A g m B L. now apply (tends_product _ _ _ _ _ _ A B), is_Rbar_mult_p_infty_pos. Qed.

Lemma tends_pow F f : tends F f p_infty -> forall k, tends F (fun y => f y ^ S k) p_infty.
Proof. intros H k. induction k; eapply tends_scale; eauto using tends_constant; simpl; auto; lra. Qed.

Lemma tends_inv F f : tends F f p_infty -> tends F (fun y => / f y) (Finite 0).
Proof. intro H. now apply (filterlim_comp _ _ _ f Rinv _ _ _ H (Lim_seq.filterlim_Rbar_inv p_infty ltac:(easy))). Qed.

Lemma tends_inv_zero F f : tends F f (Finite 0) -> eventually_at F (fun y => 0 < f y) -> tends F (fun y => / f y) p_infty.
Proof.
  intros H E. apply tends_by_bounds; try easy. intros q _. pose proof (Rle_abs q). pose proof (Rabs_pos q).
  assert (Q : 0 < / (Rabs q + 1)) by (apply Rinv_0_lt_compat; lra).
  apply (eventually_weaken _ _ _ (eventually_both _ _ _ E (tends_below _ _ _ _ H Q))). intros y [? L].
  apply Rinv_lt_contravar in L; [rewrite Rinv_inv in L; lra | now apply Rmult_lt_0_compat].
Qed.

Lemma tends_unbounded F f : tends F f p_infty -> forall g : R -> R,
  (forall q, exists M, forall x, M < x -> q < g x) -> tends F (fun y => g (f y)) p_infty.
Proof. intros H g K. apply tends_compose; auto. apply tends_by_bounds; try easy. intros q _. apply K. Qed.

Lemma tends_exp F f : tends F f p_infty -> tends F (fun y => exp (f y)) p_infty.
Proof. intro. apply tends_unbounded; auto. intro q. exists q. intros x ?. pose proof (exp_ineq1_le x). lra. Qed.

Lemma tends_ln F f : tends F f p_infty -> tends F (fun y => ln (f y)) p_infty.
Proof. intro. apply tends_unbounded; auto. intro q. exists (exp q). intros. rewrite <- (ln_exp q). auto using ln_increasing, exp_pos. Qed.

Lemma tends_sqrt F f : tends F f p_infty -> tends F (fun y => sqrt (f y)) p_infty.
Proof.
  intro. apply tends_unbounded; auto. intro q. exists (q ^ 2). intros. apply Rle_lt_trans with (sqrt (q ^ 2)).
  - rewrite sqrt_of_square. apply Rle_abs.
  - apply sqrt_lt_1_alt. auto using pow2_ge_0.
Qed.

Lemma tends_Rabs F f : tends F f p_infty -> tends F (fun y => Rabs (f y)) p_infty.
Proof. intro. apply tends_unbounded; auto. intro q. exists q. intros x ?. pose proof (Rle_abs x). lra. Qed.

Lemma tends_Rabs_opp F f : tends F (fun y => - f y) p_infty -> tends F (fun y => Rabs (f y)) p_infty.
Proof. intro H. apply (tends_eventually _ _ _ (tends_Rabs _ _ H)), eventually_always. intro. now rewrite Rabs_Ropp. Qed.

Lemma tends_exp_opp F f : tends F (fun y => - f y) p_infty -> tends F (fun y => exp (f y)) (Finite 0).
Proof.
  intro H. apply (tends_eventually _ _ _ (tends_inv _ _ (tends_exp _ _ H))), eventually_always.
  intro. now rewrite exp_Ropp, Rinv_inv.
Qed.

Lemma tends_ln_zero F f : tends F f (Finite 0) -> eventually_at F (fun y => 0 < f y) -> tends F (fun y => ln (f y)) m_infty.
Proof.
  intros H E. apply (tends_eventually _ _ _ (tends_opp _ _ _ (tends_ln _ _ (tends_inv_zero _ _ H E)))).
  apply (eventually_weaken _ _ _ E). intros. rewrite ln_Rinv; lra.
Qed.

Lemma tends_squeeze F g : tends F g (Finite 0) -> forall f,
  eventually_at F (fun y => Rabs (f y) <= g y) -> tends F f (Finite 0).
Proof.
  intros H f E. apply tends_by_bounds; simpl; intros q Q; [assert (L : 0 < - q) by lra | pose proof Q as L];
  apply (eventually_weaken _ _ _ (eventually_both _ _ _ E (tends_below _ _ _ _ H L))); intros y [K ?];
  unfold Rabs in K; destruct (Rcase_abs (f y)); lra.
Qed.

Lemma tends_Sum a : integer a -> forall b, integer b -> forall F (f : R -> R -> R) l,
  forall_in a b (fun i => tends F (fun y => f y i) (Finite (l i))) -> tends F (fun y => Sum a b (f y)) (Finite (Sum a b l)).
Proof.
  intros A b B F f l. induct_range a b A B; intro H.
  - apply (tends_eventually _ _ _ (tends_constant F 0)), eventually_always. intro. now apply Sum_empty.
  - apply (tends_eventually _ _ _ (tends_add _ _ _ (IH (forall_in_init _ _ _ H)) _ _ (H b B nonempty (Rle_refl b)))).
    apply eventually_always. intro. now apply Sum_last.
Qed.

Lemma tends_Product a : integer a -> forall b, integer b -> forall F (f : R -> R -> R) l,
  forall_in a b (fun i => tends F (fun y => f y i) (Finite (l i))) ->
  tends F (fun y => Product a b (f y)) (Finite (Product a b l)).
Proof.
  intros A b B F f l. induct_range a b A B; intro H.
  - apply (tends_eventually _ _ _ (tends_constant F 1)), eventually_always. intro. now apply Product_empty.
  - apply (tends_eventually _ _ _ (tends_multiply _ _ _ (IH (forall_in_init _ _ _ H)) _ _ (H b B nonempty (Rle_refl b)))).
    apply eventually_always. intro. now apply Product_last.
Qed.

(* Cauchy's mean value theorem bounds the quotient of the increments beyond some M. *)
Lemma increment_bound f g (d e : R -> R) q :
  eventually_at to_infinity (fun y => (has_derivative f y (d y) /\ has_derivative g y (e y) /\ e y <> 0) /\ d y / e y < q) ->
  exists M, forall x y, M < x -> x < y -> g y <> g x /\ (f y - f x) / (g y - g x) < q.
Proof.
  intros [M H]. exists M. intros x y X Y.
  assert (C : forall t, x <= t -> is_continuous f t /\ is_continuous g t).
  { intros t T. destruct (H t) as [[? [? _]] _]; [lra|]. eauto using continuous_from_derivative. }
  assert (N : g y <> g x).
  { destruct (mean_value_increasing g e x y) as [t [? E]]; try (intros; apply C || apply H); try lra.
    assert (e t * (y - x) <> 0) by (apply Rmult_integral_contrapositive; split; [apply H|]; lra). lra. }
  split; auto. set (k := (f y - f x) / (g y - g x)).
  destruct (mean_value_increasing (fun t => f t - k * g t) (fun t => d t - (0 * g t + k * e t)) x y) as [t [? E]]; auto.
  1, 2: apply continuous_subtract; [|apply continuous_multiply; [now apply continuity_pt_const|]]; apply C; lra.
  - intros. apply derivative_subtract; [|apply (derivative_multiply _ _ _ (derivative_constant k t))]; apply H; lra.
  - destruct (H t) as [[_ [_ ?]] L]; [lra|]. assert (k * (g y - g x) = f y - f x) by (unfold k; field; lra).
    assert (Z : d t = k * e t) by nra. rewrite Z in L. now replace (k * e t / e t) with k in L by now field.
Qed.

Lemma lhopital_bound f g (d e : R -> R) q r : q < r ->
  (tends to_infinity f (Finite 0) /\ tends to_infinity g (Finite 0)) \/ tends to_infinity (fun y => Rabs (g y)) p_infty ->
  eventually_at to_infinity (fun y => (has_derivative f y (d y) /\ has_derivative g y (e y) /\ e y <> 0) /\ d y / e y < q) ->
  eventually_at to_infinity (fun y => f y / g y < r).
Proof.
  intros Q K H. destruct (increment_bound _ _ _ _ _ H) as [M B]. destruct K as [[F G]|G].
  - assert (exists N, M <= N /\ forall x, N < x -> g x <> 0) as [N [? Z]].
    { destruct (classic (exists z, M < z /\ g z = 0)) as [[z [? E]]|Z].
      - exists z. split; [lra|]. intros x ?. rewrite <- E. now apply B.
      - exists M. split; [lra|]. intros x ? ?. eauto. }
    exists N. intros x X. specialize (Z x X). apply Rle_lt_trans with q; auto. apply Rnot_lt_le. intro L.
    assert (T : tends to_infinity (fun y => (f y - f x) * / (g y - g x)) (Finite ((0 - f x) * / (0 - g x)))).
    { apply tends_multiply; [apply (tends_add _ _ _ F _ _ (tends_constant _ _))|].
      apply (tends_continuous _ _ _ (tends_add _ _ _ G _ _ (tends_constant _ _)) Rinv).
      eapply continuous_from_derivative, derivative_inv, related_zero. simpl. lra. }
    replace ((0 - f x) * / (0 - g x)) with (f x / g x) in T by (field; lra).
    destruct (tends_above _ _ _ q T L) as [P U]. pose proof (Rmax_l P x). pose proof (Rmax_r P x).
    specialize (U (Rmax P x + 1)). destruct (B x (Rmax P x + 1)); lra.
  - set (x := M + 1).
    assert (V : tends to_infinity (fun y => / g y) (Finite 0)).
    { apply (tends_squeeze _ _ (tends_inv _ _ G)), eventually_always. intro. rewrite Rabs_inv. lra. }
    pose proof (fun c => tends_multiply _ _ _ (tends_constant to_infinity c) _ _ V) as W.
    assert (E : eventually_at to_infinity (fun y => x < y)) by now exists x.
    refine (eventually_weaken _ _ _ (eventually_both _ _ _ (eventually_both _ _ _ E (tends_above _ _ _ 0 G I))
      (eventually_both _ _ _ (tends_below _ _ _ 1 (W (g x)) _) (tends_below _ _ _ (r - q) (W (f x - q * g x)) _))) _);
    try (simpl; lra).
    intros y [[Y P] [S U]]. destruct (B x y) as [N L]; auto; [unfold x; lra|].
    assert (g y <> 0) by (intro Z; rewrite Z, Rabs_R0 in P; lra).
    replace (f y / g y) with (((f y - f x) / (g y - g x) - q) * (1 - g x * / g y) + q + (f x - q * g x) * / g y) by (field; lra).
    revert L S U. generalize ((f y - f x) / (g y - g x)) (g x * / g y). intros. nra.
Qed.

Lemma lhopital f g (d e : R -> R) l :
  (tends to_infinity f (Finite 0) /\ tends to_infinity g (Finite 0)) \/ tends to_infinity (fun y => Rabs (g y)) p_infty ->
  eventually_at to_infinity (fun y => has_derivative f y (d y) /\ has_derivative g y (e y) /\ e y <> 0) ->
  tends to_infinity (fun y => d y / e y) l -> tends to_infinity (fun y => f y / g y) l.
Proof.
  intros K D H. apply tends_by_bounds; intros r L.
  - assert (exists q : R, r < q /\ Rbar_lt q l) as [q [? Q]].
    { destruct l as [l| |]; simpl in *; try tauto; [exists ((r + l) / 2) | exists (r + 1)]; split; auto; lra. }
    apply eventually_weaken with (fun y => - f y / g y < - r); [|intro; lra].
    apply (lhopital_bound _ g (fun y => - d y) e (- q)); [lra | |].
    + destruct K as [[F ?]|?]; auto. left. split; auto. rewrite <- Ropp_0. apply (tends_opp _ _ _ F).
    + apply (eventually_weaken _ _ _ (eventually_both _ _ _ D (tends_above _ _ _ _ H Q))).
      intros y [[? [? ?]] ?]. repeat split; auto; [now apply derivable_pt_lim_opp | lra].
  - assert (exists q : R, q < r /\ Rbar_lt l q) as [q [? Q]].
    { destruct l as [l| |]; simpl in *; try tauto; [exists ((r + l) / 2) | exists (r - 1)]; split; auto; lra. }
    apply (lhopital_bound _ g d e q); auto. apply eventually_both; auto. now apply tends_below with l.
Qed.
